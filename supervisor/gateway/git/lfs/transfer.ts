import { mkdir, rm, symlink } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Failure } from '../../../../shared/errors.ts';
import type { Setting } from '../../../../shared/git/environment.ts';
import { GitOutage } from '../../../../shared/git/failure.ts';
import {
  ensureRepository,
  pointHeadAt,
  removeAbandonedObjects,
  temporaryPath,
} from '../../../../shared/git/layout.ts';
import { pointerText, type LfsObject } from './pointer.ts';
import type { Mirror } from '../../../../shared/git/mirror.ts';
import { git, tryGit } from '../../../../shared/git/run.ts';
import type { Access } from '../../../../shared/schemas/claims.ts';
import { cut, oneLine } from '../../../../shared/text.ts';
import { LfsStore } from './store.ts';

/** The origin of one repository, with the right to use it for a moment. */
export interface LfsOrigin {
  mirror: Mirror;
  access: Access;
  signal: AbortSignal;
}

const SETTINGS: Setting[] = [
  ['lfs.locksverify', 'false'],
  ['lfs.allowincompletepush', 'false'],
  ['lfs.fetchrecentalways', 'false'],
  // The sandbox's own git-lfs tries again too.
  ['lfs.transfer.maxretries', '3'],
  // Without progress output, a long transfer would be taken for stalled and stopped.
  ['lfs.forceprogress', 'true'],
];
/**
 * What is removed from git-lfs's error output: progress lines, and the query of a URL, which can be a signature.
 */
const UNSHOWN = /^.*(LFS objects: +\d+%|Fetching reference).*$|\?\S+/gm;

/** Brings the objects into the mirror's cache. Resolves to git-lfs's error output when some did not arrive. */
export async function download(origin: LfsOrigin, objects: LfsObject[]): Promise<string | undefined> {
  const cache = LfsStore.cacheOf(origin.mirror);
  const missing = objects.filter((object) => !cache.has(object));
  if (missing.length === 0) return undefined;
  return transfer(origin, ['fetch', '--include=', '--exclude='], {
    store: cache,
    objects: missing,
    branch: 'main',
  });
}

/** Returns once the origin has the objects, which are for a push to `branch`. */
export async function upload(origin: LfsOrigin, batch: Batch): Promise<void> {
  const errorOutput = await transfer(origin, ['push', '--all'], batch);
  if (errorOutput !== undefined) throw new Failure(`The origin did not take the LFS objects: ${errorOutput}`);
}

interface Batch {
  store: LfsStore;
  objects: LfsObject[];
  branch: string;
}

/**
 * The host's git-lfs talks to the origin, since it knows every protocol and the account's credentials. It runs in
 * a new repository that holds only pointers written here, so no `.lfsconfig` or pointer extension reaches it.
 */
async function transfer(
  { mirror, access, signal }: LfsOrigin,
  command: string[],
  { store, objects, branch }: Batch,
): Promise<string | undefined> {
  const folder = temporaryPath(mirror.folder, 'lfs');
  // Git-lfs reads a path as a URL, where `#` and `%` have a meaning.
  const url = isAbsolute(access.url) ? pathToFileURL(access.url).href : access.url;
  // A supervisor that was killed leaves its uploads, which can be large.
  await removeAbandonedObjects(mirror.folder);
  try {
    await Promise.all([ensureRepository(folder), mkdir(store.folder, { recursive: true })]);
    await Promise.all([symlink(store.folder, join(folder, 'lfs')), pointHeadAt(folder, branch)]);
    await git(folder, ['fast-import', '--quiet'], { input: commitOfPointers(branch, objects), signal });
    const { exitCode, errorOutput, isOriginAway } = await tryGit(
      folder,
      ['lfs', ...command, 'origin', `refs/heads/${branch}`],
      {
        access,
        settings: [...SETTINGS, ['remote.origin.url', url]],
        signal,
      },
    );
    if (errorOutput.includes("'lfs' is not a git command")) {
      throw new Failure(
        "This repository uses Git LFS, and the runner's host has no git-lfs. Install it there.",
      );
    }
    const said = cut(oneLine(errorOutput.replace(UNSHOWN, '')), 400);
    if (isOriginAway) throw new GitOutage(`git lfs ${command[0]} failed: ${said}`);
    return exitCode === 0 ? undefined : said;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

function commitOfPointers(branch: string, objects: LfsObject[]): string {
  const files = objects.map(
    (object) => `M 644 inline ${object.oid}\ndata <<END\n${pointerText(object)}END\n`,
  );
  return `commit refs/heads/${branch}\ncommitter <> 0 +0000\ndata 0\n${files.join('')}`;
}
