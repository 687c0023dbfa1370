import { setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../schemas/claims.ts';
import { GitFailure } from './failure.ts';
import { hasCommits } from './history.ts';
import {
  countPacks,
  pointHeadAt,
  removeAbandonedObjects,
  removeStaleLocks,
  STALE_LOCK_MS,
} from './layout.ts';
import { BRANCH_PREFIX, localRefs, originRefs, type Refs } from './refs.ts';
import { failureOf, tryGit } from './run.ts';

/** The origin at one moment during the fetch. The mirror has every one of these commits. */
export interface Fetched {
  /** The branch that the origin's HEAD names. Absent when that is detached or has no commit. */
  defaultBranch: string | undefined;
  /** Commits by branch name, without `refs/heads/`. */
  heads: Map<string, string>;
}

const CONTENTION =
  /\.lock'|packed-refs|cannot lock ref|could not delete ref|unable to update local ref|shallow file has changed|not our ref/;
const FLAGS = [
  '--progress',
  '--prune',
  '--no-tags',
  '--update-shallow',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
];
const MAX_PACKS = 40;

export async function fetchInto(
  folder: string,
  access: Access,
  signal: AbortSignal | undefined,
): Promise<Fetched> {
  let deadline: number | undefined;
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 2, 1000)) {
    const outcome = await attempt(folder, access, signal);
    if (!(outcome instanceof GitFailure)) return outcome;
    deadline ??= Date.now() + 3 * STALE_LOCK_MS;
    if (Date.now() > deadline) throw outcome;
    await sleep(pauseMs * (0.5 + Math.random()));
    await removeStaleLocks(folder);
  }
}

/** Returns a failure that another attempt can mend, and throws any other. */
async function attempt(
  folder: string,
  access: Access,
  signal: AbortSignal | undefined,
): Promise<Fetched | GitFailure> {
  const [{ refs, defaultBranch }, local] = await Promise.all([
    originRefs(folder, access, signal),
    localRefs(folder),
  ]);
  const moved: Refs = new Map([...refs].filter(([name, id]) => local.get(name) !== id));
  if (moved.size > 0 || refs.size !== local.size) {
    const args = [
      'fetch',
      ...FLAGS,
      '--',
      access.url,
      '+refs/heads/*:refs/heads/*',
      '+refs/tags/*:refs/tags/*',
    ];
    const result = await tryGit(folder, args, { access, signal });
    if (result.exitCode !== 0) {
      if (CONTENTION.test(result.complaint)) return failureOf(args, result);
      throw failureOf(args, result);
    }
    if (!(await hasCommits(folder, [...branchesOf(moved).values()]))) {
      return new GitFailure("The origin's branches kept changing while they were fetched. Try again.");
    }
    await mergeSmallPacks(folder);
  }
  if (defaultBranch !== undefined) await pointHeadAt(folder, defaultBranch);
  return { defaultBranch, heads: branchesOf(refs) };
}

function branchesOf(refs: Refs): Map<string, string> {
  const branches = [...refs].filter(([name]) => name.startsWith(BRANCH_PREFIX));
  return new Map(branches.map(([name, id]) => [name.slice(BRANCH_PREFIX.length), id]));
}

/** Unlike gc, this drops no object and leaves the large packs alone. If it fails, the next fetch tries again. */
async function mergeSmallPacks(folder: string): Promise<void> {
  if ((await countPacks(folder)) <= MAX_PACKS) return;
  await removeAbandonedObjects(folder);
  await tryGit(folder, ['repack', '-d', '-n', '-q', '--geometric=2', '--no-write-bitmap-index']);
}
