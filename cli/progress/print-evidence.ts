import { standingReason } from '../../shared/claims/reason.ts';
import type { Item, PullRequest } from '../../shared/schemas/items.ts';
import { foldForgeChecks } from '../../shared/evidence/forge-checks.ts';
import { problemText } from '../../shared/evidence/forge-problem.ts';
import { headline } from '../../shared/evidence/headline.ts';
import { whyBlocked } from '../../shared/evidence/standing.ts';
import { type Entry, type Line, BRANCH_STATES, outline, spansOf } from '../../shared/evidence/outline.ts';
import { MERGE_RESULT, placeText } from '../../shared/evidence/merge-queue.ts';
import { counted } from '../../shared/text.ts';
import { mergeText } from '../../shared/evidence/review.ts';
import { sessionLines } from '../../shared/evidence/sessions.ts';

const LABELS = {
  pass: '✓ pass',
  fail: '✗ fail',
  accepted: '! accepted',
  waiting: '… wait',
  not_checkable: '? n/a ',
};

/** The item's evidence as plain text, with no line break at the end. A user's text cannot add a line. */
export function renderTerminal(item: Item): string {
  const blocks = [
    summaryLines(item),
    ...outline(item).map(({ title, entries }) => [title, ...entries.flatMap(entryLines)]),
    sessionLines(item),
    // Last, where a long listing cannot scroll it out of sight.
    [headline(item)],
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join('\n'))
    .join('\n\n');
}

/** Where the item stands, without its rows. */
export function summaryLines(item: Item): string[] {
  const claim = item.claims.at(-1);
  const reason = claim && standingReason(claim, item);
  const state = item.state === 'merged' && item.closed ? 'merged, and closed' : item.state;
  const summary: Line[] = [
    [`Item ${item.item}${state === 'open' ? '' : ` (${state})`}:`, item.title],
    ...item.pullRequests.flatMap((pull) => [pullRequestLine(pull), ...forgeCheckLines(pull)]),
    ...(item.merges ?? []).map((merge) => [mergeText(merge)]),
    item.paused
      ? [
          `Paused by ${item.paused.by}. To start its automations again: outerlayer work resume --item ${item.item}`,
        ]
      : [],
    backlogLine(item),
    [whyBlocked(item.after ?? [])],
    item.notAutoMerged ? ['It does not merge by itself:', item.notAutoMerged] : [],
    item.queued ? [placeText(item.queued)] : [],
    item.leftQueue && !item.rows.some(({ id }) => id === MERGE_RESULT)
      ? ['Left the merge queue:', item.leftQueue.reason]
      : [],
    ...(item.forgeProblems ?? []).map((problem) => [problemText(problem)]),
    claim ? [`Newest claim (${claim.queue}):`, reason ? `${claim.status}.` : claim.status, reason] : [],
    claim?.waitingFor ? ['Waiting for:', claim.waitingFor] : [],
  ];
  return summary.map(plain).filter(Boolean);
}

function backlogLine({ priority, after = [], autoMerge, batch, schedule }: Item): Line {
  return [
    priority === 'normal' ? undefined : `Priority: ${priority}.`,
    ...after.map(({ item, state }) => `After item ${item} (${state}).`),
    batch && `Batch: ${batch}.`,
    schedule && `Schedule: ${schedule}.`,
    autoMerge && `It merges by itself, for ${autoMerge.by}.`,
  ];
}

function pullRequestLine({ repository, number, state, branch, base, head, url, behind }: PullRequest): Line {
  return [
    url === undefined
      ? `Branch of ${repository} (${BRANCH_STATES[state]}):`
      : `Pull request ${repository}#${number} (${state}):`,
    branch,
    `at ${head.slice(0, 7)}, into`,
    base,
    behind ? `(${counted(behind, 'commit')} behind)` : undefined,
    url,
  ];
}

function forgeCheckLines({ checks = [], checksOn = 'the forge' }: PullRequest): Line[] {
  const { shown, rest, summary } = foldForgeChecks(checks);
  const lines = shown.map(({ name, state }) => [LABELS[state], name]);
  return [...lines, ...(rest.length > 0 ? [[summary]] : [])].map((line) => [`On ${checksOn}:`, ...line]);
}

function entryLines({ subject, state, line, details, output = [], link }: Entry): string[] {
  const lead =
    subject === 'failing item'
      ? `          ${LABELS[state ?? 'fail'].charAt(0)} `
      : `  ${state ? `${LABELS[state]} ` : '-'} `;
  const [reason = '', ...rest] = [...details, [link]].map(plain);
  const below = [reason, ...output.map((one) => `│ ${one}`.trimEnd()), ...rest].filter(Boolean);
  return [lead + plain(line), ...below.map((detail) => ' '.repeat(lead.length) + detail)];
}

function plain(line: Line): string {
  return spansOf(line)
    .map(({ text }) => text)
    .join(' ');
}
