import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { messageOf } from '../../shared/errors.ts';
import { knownHead } from '../../shared/proofs/report.ts';
import type { Item } from '../../shared/schemas/items.ts';
import { NotRecorded } from './not-recorded.ts';

const GIT_MS = 60_000;

export interface Checkout {
  root: string;
  commit: string;
  /** The tracked files, from the root. */
  files: string[];
}

/** Asks `origin`, which sees a push before the control plane does. Without its answer, the known head stands. */
export async function pushedCommit(item: Item): Promise<string | undefined> {
  const known = knownHead(item);
  const branch = process.env.OUTERLAYER_BRANCH || known?.branch;
  if (branch === undefined) return undefined;
  const listing = await git('.', 'ls-remote', 'origin', `refs/heads/${branch}`).catch(() => '');
  return /^[0-9a-f]+/.exec(listing)?.[0] ?? known?.head;
}

/** The checkout around the working folder, which must hold the pushed commit and nothing else. */
export async function checkoutAt(pushed: string | undefined): Promise<Checkout> {
  if (pushed === undefined) throw new NotRecorded("no commit is pushed to the item's branch");
  const [root = '', commit = ''] = (await git('.', 'rev-parse', '--show-toplevel', 'HEAD')).split('\n');
  if (commit !== pushed) {
    throw new NotRecorded(
      `the checkout is at ${commit.slice(0, 7)}, not at the pushed commit ${pushed.slice(0, 7)}; push or pull first`,
    );
  }
  const [change] = (await git(root, 'status', '--porcelain', '-z', '--untracked-files=normal')).split('\0');
  if (change) {
    throw new NotRecorded(
      `the checkout differs from the pushed commit in ${change.slice(3)}; push, undo or ignore that change`,
    );
  }
  return { root, commit, files: (await git(root, 'ls-files', '-z')).split('\0').filter(Boolean) };
}

async function git(cwd: string, ...args: string[]): Promise<string> {
  const env = { ...process.env, GIT_TERMINAL_PROMPT: '0' };
  try {
    return (await promisify(execFile)('git', args, { cwd, env, timeout: GIT_MS, maxBuffer: Infinity }))
      .stdout;
  } catch (error) {
    throw new NotRecorded(`git cannot read a checkout here (${messageOf(error).trim()})`);
  }
}
