import type { Command } from 'commander';
import { renderComment } from '../../shared/evidence/comment.ts';
import { showItem } from '../progress/show-item.ts';
import type { Connect } from '../connection/connect.ts';
import { itemCommand, type ItemOptions } from '../options.ts';
import { print } from '../output.ts';
import { openPullRequest } from '../open-pr/open-pull-request.ts';
import { readUserText } from '../input/user-files.ts';
import { addAccept } from './work-accept.ts';
import { addClaimCommands } from './work-claims.ts';
import { addComments } from './work-comments.ts';
import { addCreate } from './work-create.ts';
import { addDiff } from './work-diff.ts';
import { addEdit } from './work-edit.ts';
import { addLinkPr } from './work-link.ts';
import { addList } from './work-list.ts';
import { addLogs } from './work-logs.ts';
import { addMerge } from './work-merge.ts';
import { addPatch } from './work-patch.ts';
import { addProofs } from './work-proofs.ts';
import { addSync } from './work-sessions.ts';
import { addTakeover } from './work-takeover.ts';

export function addWork(program: Command, connect: Connect): void {
  const work = program.command('work').description('make, read and steer work items');
  addCreate(work, connect);
  addEdit(work, connect);
  addClaimCommands(work, connect);
  addShow(work, connect);
  addList(work, connect);
  addLogs(work, connect);
  addDiff(work, connect);
  addMerge(work, connect);
  addPatch(work, connect);
  addOpenPr(work, connect);
  addLinkPr(work, connect);
  addAccept(work, connect);
  addProofs(work, connect);
  addComments(work, connect);
  addTakeover(work, connect);
  addSync(work, connect);
}

function addShow(work: Command, connect: Connect): void {
  itemCommand(work, 'show', 'print an item with its evidence')
    .option('--markdown', 'print the evidence comment')
    .action(({ item, markdown, ...options }: ItemOptions & { markdown?: boolean }) =>
      connect(async (api) => {
        const shown = await api.call('GET /v1/items/:item', { params: { item } });
        await showItem(api, shown, options, markdown ? renderComment : undefined);
      }),
    );
}

function addOpenPr(work: Command, connect: Connect): void {
  itemCommand(work, 'open-pr', "open or edit the pull request of the claim's branch, or on GitHub of yours")
    .option('--title <text>', "its title (default: the item's)")
    .option('--body-file <file>', 'its description')
    .option('--repo <owner/repo>', "its repository (default: the item's own)")
    .action(
      async ({
        item,
        title,
        bodyFile,
        repo,
        ...options
      }: ItemOptions & { title?: string; bodyFile?: string; repo?: string }) => {
        const body = {
          repository: repo,
          title,
          body: bodyFile === undefined ? undefined : await readUserText(bodyFile),
        };
        const opened = await connect((api) => openPullRequest(api, item, body));
        const text = `${opened.url ? `Pull request ${opened.url}:` : 'Proposed the branch'} ${opened.branch} into ${opened.base}`;
        print(options, opened, text);
      },
    );
}
