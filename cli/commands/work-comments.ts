import type { Command } from 'commander';
import { allPages } from '../../shared/client/all-pages.ts';
import type { Client } from '../../shared/client/client.ts';
import { UsageError } from '../../shared/errors.ts';
import { lineLabel, lookIn } from '../../shared/evidence/review.ts';
import type { Comment } from '../../shared/schemas/items.ts';
import type { LineChoice } from '../../shared/schemas/review.ts';
import { oneLine } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { uploadAttachments, withAttachOption, type AttachOptions } from '../input/attachments.ts';
import { readUserText } from '../input/user-files.ts';
import { itemCommand, positive, type ItemOptions } from '../options.ts';
import { print, tell } from '../output.ts';

interface CommentOptions extends ItemOptions, AttachOptions {
  body?: string;
  bodyFile?: string;
  thread?: string;
  amend: boolean;
  path?: string;
  line?: number;
  old?: boolean;
  repo?: string;
}

const DELIVERIES = {
  delivered: 'an agent has it',
  pending: 'an agent will get it',
  held: 'it waits for a build',
};

export function addComments(work: Command, connect: Connect): void {
  withAttachOption(itemCommand(work, 'comment [text]', 'post a comment'))
    .option('--body <text>', 'the comment, in place of the argument')
    .option('--body-file <file>', 'a file that holds the comment, or - for standard input')
    .option('--thread <name>', 'the thread (default: general, or that of the line)')
    .option('--path <file>', "comment on a line of this file, named from the repository's root")
    .option('--line <n>', "the line's number, at the head that you last looked at", positive)
    .option('--old', 'the line is in the file before the change, as a removed one is')
    .option('--repo <owner/repo>', "the file's repository (default: the item's own)")
    .option('--no-amend', 'ask no agent to answer it')
    .action(
      async (argument: string | undefined, { item, thread, amend, bodyFile, ...options }: CommentOptions) => {
        const text =
          argument ?? options.body ?? (bodyFile === undefined ? undefined : await readUserText(bodyFile));
        if (text === undefined) throw new UsageError('Give the comment as an argument, or with --body-file.');
        const posted = await connect(async (api) => {
          const line = await lineOf(api, item, options);
          const body = {
            body: text,
            thread,
            amend,
            line,
            attachments: await uploadAttachments(api, item, options),
          };
          return api.call('POST /v1/items/:item/comments', { params: { item }, body });
        });
        print(options, posted, `Posted to the thread ${posted.thread} of item ${item}.${excerpt(posted)}`);
        if (posted.warning) tell(`Warning: ${posted.warning}`);
      },
    );

  withAttachOption(itemCommand(work, 'answer <text>', "answer the agent's open question")).action(
    async (text: string, { item, ...options }: ItemOptions & AttachOptions) => {
      const posted = await connect(async (api) => {
        const body = { text, attachments: await uploadAttachments(api, item, options) };
        return api.call('POST /v1/items/:item/answer', { params: { item }, body });
      });
      print(options, posted, `Answered the question of item ${item}.`);
    },
  );

  itemCommand(work, 'threads', "print the item's comments, oldest first").action(
    async ({ item, ...options }: ItemOptions) => {
      const comments = await connect((api) =>
        allPages((query) => api.call('GET /v1/items/:item/comments', { params: { item }, query })),
      );
      const paragraphs = comments.map(
        ({ thread, author, createdAt, body, line, delivery, attachments = [] }) => {
          const text = [body, ...attachments.map(({ name }) => `Attached: ${name}`)].join('\n');
          const state = delivery ? `, ${DELIVERIES[delivery.state]}` : '';
          return `[${thread}] ${author}, ${createdAt}${state}${excerpt({ line })}\n${text.replace(/^/gm, '    ')}`;
        },
      );
      print(options, comments, paragraphs.join('\n\n'));
    },
  );
}

/** The number is that of the head which the member read, since a push may have moved the line. */
async function lineOf(
  api: Client,
  item: number,
  { path, line, old, repo }: Pick<CommentOptions, 'path' | 'line' | 'old' | 'repo'>,
): Promise<LineChoice | undefined> {
  if ([path, line, old, repo].every((option) => option === undefined)) return undefined;
  if (path === undefined || line === undefined)
    throw new UsageError('To comment on a line, give both --path and --line.');
  const look = lookIn((await api.call('GET /v1/items/:item/looks', { params: { item } })).looks, repo);
  return { repository: repo, head: look?.last, path, side: old ? 'old' : 'new', number: line };
}

function excerpt({ line }: Pick<Comment, 'line'>): string {
  if (!line) return '';
  return `\n  On ${oneLine(lineLabel(line))}${line.current === null ? ', outdated' : ''}: ${oneLine(line.text)}`;
}
