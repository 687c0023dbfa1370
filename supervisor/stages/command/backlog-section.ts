import { isMutantsRow } from '../../../shared/evidence/mutants.ts';
import { isTestRow } from '../../../shared/evidence/test-rows.ts';
import type { Backlog } from '../../../shared/schemas/amends.ts';
import type { Message } from '../../../shared/schemas/conversation.ts';
import { quoted, QUOTING_NOTE } from './quote.ts';

const HEADINGS = {
  comment: 'A comment from',
  fail: 'A check was failed by',
  member: 'A request from',
  outside: 'An outside request from',
  note: 'An earlier comment, as background, from',
};

const WEAKENING = `Fix the code, and not the tests. The base's own tests, fixtures and test settings are run against your code, so
deleting, skipping or weakening a test will be seen. If a requirement has really changed, name the test and say why in a comment:
only a member can accept it.`;

const MUTANTS =
  'Each mutant is a fault that the runner put into one of your lines. Leave those lines as they are, and have your tests assert their results.';

const LEAVE_ALONE =
  'These fail in the same way without your change. Do not mend them, unless the item or a request asks for that.';

/** What a running agent is told of members' comments. */
export function steeringMessage(messages: Message[]): string {
  const lead = `Members have written while you work. Take this into account from here on. ${QUOTING_NOTE}`;
  return [lead, ...messages.map(quotedMessage)].join('\n\n');
}

function quotedMessage({ kind, author, text }: Omit<Message, 'id'>): string {
  return quoted(`${HEADINGS[kind]} ${author}:\n${text}`);
}

/** The part of a prompt that says what waits on the agent. It is empty when nothing does. */
export function backlogSection({ requests, failedChecks, failingOnBase = [], conflicts }: Backlog): string {
  const parts = [
    ...conflicts.map(
      ({ repository, into, paths }) =>
        `### A merge conflict in ${repository}\n\nMerge \`origin/${into}\` into the branch, and keep the intent of both sides. It conflicts in:\n\n${quoted(paths.join('\n'))}`,
    ),
    ...failedChecks.map(({ id, text, reason, items, moreItems, logEnd }) => {
      const lines = [
        text,
        reason,
        ...items.map((item) => `- ${[item.id, item.title, item.reason].filter(Boolean).join(': ')}`),
      ];
      const log = logEnd ? `\n\nFrom its log:\n\n${quoted(logEnd)}` : '';
      const more =
        moreItems > 0 ? `\n\n${moreItems} more fail. \`outerlayer work show --json\` lists all.` : '';
      return `### The check ${id} fails\n\n${quoted(lines.filter(Boolean).join('\n'))}${more}${log}`;
    }),
    ...(failedChecks.some(({ id }) => isTestRow(id) && !isMutantsRow(id)) ? [WEAKENING] : []),
    ...(failedChecks.some(({ id }) => isMutantsRow(id)) ? [MUTANTS] : []),
    ...requests.map((request) => `### Asked of you\n\n${quotedMessage(request)}`),
  ];
  const inherited =
    failingOnBase.length > 0
      ? [`## What fails on the base too\n\n${LEAVE_ALONE}\n\n${quoted(failingOnBase.join('\n'))}`]
      : [];
  if (parts.length === 0) return inherited.join('');
  const lead =
    'Deal with each of these, and keep the work that is on the branch already. Answer a question, or say why you did not do something, with `outerlayer work comment`.';
  return ['## What waits on you', lead, ...parts, ...inherited].join('\n\n');
}
