import type { Command } from 'commander';
import { CONFLICTING_BRANCH } from '../../shared/claims/unpushed.ts';
import { amountOf } from '../../shared/evidence/outline.ts';
import { shellQuoted } from '../../shared/text.ts';
import type { Connect } from '../connection/connect.ts';
import { lazy } from '../lazy.ts';
import { itemCommand, type ItemOptions } from '../options.ts';
import { print, tell } from '../output.ts';
import type { CheckedOut } from '../takeover/checkout.ts';

/** The commands with which a person takes a task over. `work sync` hands it back. */
export function addTakeover(work: Command, connect: Connect): void {
  itemCommand(
    work,
    'checkout [dir]',
    'put the branch, its unpushed work and its session into a clone, or a new folder',
  )
    .option('--repo <owner/repo>', "the repository (default: the item's own)")
    .action(async (dir: string | undefined, { item, repo, ...options }: ItemOptions & { repo?: string }) => {
      const { checkOutItem } = await lazy.checkout();
      const { mayBeBuilt, ...done } = await connect((api) => checkOutItem(api, item, dir ?? '.', repo));
      print(options, done, describe(item, done));
      if (mayBeBuilt === 'now')
        tell(`Warning: a claim is under way. To stop it: outerlayer work cancel --item ${item}`);
      if (mayBeBuilt === 'later')
        tell(`To keep agents off the branch meanwhile: outerlayer work pause --item ${item}`);
    });

  itemCommand(work, 'pause', "stop the item's automations").action(
    async ({ item, ...options }: ItemOptions) => {
      const reply = await connect((api) => api.call('POST /v1/items/:item/pause', { params: { item } }));
      const goesOn = ` Its claim goes on. To stop that and keep its work: outerlayer work cancel --item ${item}`;
      print(options, reply, `Paused item ${item}.${reply.claims.length > 0 ? goesOn : ''}`);
    },
  );

  itemCommand(work, 'resume', "start the item's automations again").action(
    async ({ item, ...options }: ItemOptions) => {
      const reply = await connect((api) => api.call('POST /v1/items/:item/resume', { params: { item } }));
      print(options, reply, `Resumed item ${item}.`);
    },
  );
}

function describe(item: number, { folder, branch, work, session }: Omit<CheckedOut, 'mayBeBuilt'>): string {
  const aside = work?.checkpoint
    ? `on the branch ${CONFLICTING_BRANCH}`
    : `in "outerlayer work patch --item ${item}"`;
  return [
    `${folder} is on the branch ${branch}.`,
    work &&
      (work.restored === 'aside'
        ? `The agent's unpushed work conflicts with it, and is only ${aside}.`
        : `It has the agent's unpushed work, which no check has seen: ${amountOf(work)}.`),
    session?.earlierFile && `Your earlier copy of the session is now ${session.earlierFile}.`,
    session && `To go on with the agent: cd ${shellQuoted(folder)} && ${session.command}`,
    `To hand it back, commit and push, and run there: outerlayer work sync --item ${item}`,
  ]
    .filter(Boolean)
    .join('\n');
}
