import { setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../schemas/claims.ts';
import { GitFailure } from './failure.ts';
import {
  countPacks,
  pointHeadAt,
  removeAbandonedObjects,
  removeStaleLocks,
  STALE_LOCK_MS,
} from './layout.ts';
import { borrowForPartialClone } from './partial-clone.ts';
import {
  BRANCH_PREFIX,
  changesBetween,
  findRef,
  idOf,
  isMany,
  listOrigin,
  readRefList,
  updateRefs,
  type Listing,
} from './refs.ts';
import { git, tryGit } from './run.ts';
import { withView } from './view.ts';

/** The origin at one moment during the fetch. The mirror has every one of these commits. */
export interface Fetched {
  /** The branch that the origin's HEAD names. Absent when that is detached or has no commit. */
  defaultBranch: string | undefined;
  /** Commits by branch name, without `refs/heads/`. */
  heads: Map<string, string>;
}

type FetchOptions = Parameters<typeof listOrigin>[2];

/** Another process is fetching too, or the origin has moved since it was listed. */
const CONTENTION = /\.lock'|cannot lock ref|shallow file has changed|not our ref|unadvertised object/;
const FLAGS = [
  '--progress',
  '--stdin',
  '--no-tags',
  '--update-shallow',
  '--no-write-fetch-head',
  '--no-recurse-submodules',
];
const MAX_PACKS = 40;

export async function fetchInto(folder: string, access: Access, options: FetchOptions): Promise<Listing> {
  let deadline: number | undefined;
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 2, 1000)) {
    try {
      return await attempt(folder, access, options);
    } catch (error) {
      deadline ??= Date.now() + 3 * STALE_LOCK_MS;
      if (!(error instanceof GitFailure && CONTENTION.test(error.message)) || Date.now() > deadline)
        throw error;
    }
    await sleep(pauseMs * (0.5 + Math.random()));
    await removeStaleLocks(folder);
  }
}

async function attempt(folder: string, access: Access, options: FetchOptions): Promise<Listing> {
  // Read first, so that what is stored is never newer than the listing that replaces it.
  const before = await readRefList(folder);
  const listing = await listOrigin(folder, access, options);
  const { list, defaultBranch } = listing;
  if (list !== before) {
    const changes = changesBetween(before, list);
    const wanted = [...new Set(changes.flatMap(({ to }) => (to ? idOf(to) : [])))];
    const fetchTo = (into: string): Promise<void> => fetchObjects(into, access, wanted, options.signal);
    const trunk = findRef(before, BRANCH_PREFIX + defaultBranch);
    if (trunk !== undefined && isMany(before)) {
      await withView(folder, [trunk, ...changes.flatMap(({ from }) => (from ? idOf(from) : []))], fetchTo);
    } else await fetchTo(folder);
    await updateRefs(folder, before, list);
    await mergeSmallPacks(folder);
  }
  if (defaultBranch !== undefined) await pointHeadAt(folder, defaultBranch);
  return listing;
}

/** By id, so that the origin does not list its refs again. */
async function fetchObjects(
  folder: string,
  access: Access,
  ids: string[],
  signal: AbortSignal | undefined,
): Promise<void> {
  if (ids.length === 0) return;
  const fetch = (flags: string[]): Promise<Buffer> =>
    git(folder, ['fetch', ...FLAGS, ...flags, '--', access.url], {
      access,
      input: `${ids.join('\n')}\n`,
      signal,
    });
  await fetch([]).catch(async (error: unknown) => {
    const flags =
      error instanceof GitFailure && (await borrowForPartialClone(folder, access.url, ids, signal));
    if (!flags) throw error;
    await fetch(flags);
  });
}

/** Unlike gc, this drops no object and leaves the large packs alone. If it fails, the next fetch tries again. */
async function mergeSmallPacks(folder: string): Promise<void> {
  if ((await countPacks(folder)) <= MAX_PACKS) return;
  await removeAbandonedObjects(folder);
  await tryGit(folder, ['repack', '-d', '-n', '-q', '--geometric=2', '--no-write-bitmap-index']);
}
