import { createReadStream } from 'node:fs';
import { failed } from '../../../shared/claims/failed.ts';
import { Failure } from '../../../shared/errors.ts';
import { BRANCH_PREFIX } from '../../../shared/git/refs.ts';
import type { GitOptions } from '../../../shared/git/run.ts';
import { cut, oneLine, printable } from '../../../shared/text.ts';
import { FileSearch } from '../../secrets/file-search.ts';
import type { Found } from '../../secrets/search.ts';
import { MAX_POINTER_BYTES, parsePointer } from './lfs/pointer.ts';
import { LfsStore } from './lfs/store.ts';
import { streamObjects, type GitObject, type ObjectReader } from './object-stream.ts';
import { claimRef, knownCommits, type Remote } from './remote.ts';

const MAX_PLACES = 3;

type Report = (found: Found[], place: string) => void;
type Searched = Pick<Remote, 'repository' | 'mirror' | 'redactor'>;

/** Where one secret, or one line of it, stands. */
export interface Sighting extends Found {
  /** The first few, in words. */
  places: Set<string>;
  /** The ids of all the files that hold it. */
  blobs: Set<string>;
}

/** Throws if a secret stands in any file, name or message that `commit` and its history would bring to the origin. */
export async function refuseSecrets(remote: Remote, commit: string, options: GitOptions): Promise<void> {
  const sightings = await findNewSecrets(remote, [commit], options, remote.uploads.store);
  if (sightings.length === 0) return;
  const held = [...new Set(sightings.flatMap(({ places }) => [...places]))]
    .slice(0, MAX_PLACES)
    .join(', and ');
  remote.pushFailures.push(failed('secret_in_push', `Not pushed: the commits hold ${held}.`));
  throw new Failure(
    `The push holds ${held}. Take the value out of every commit that has it, as with git commit --amend or git reset --soft, and push again.`,
  );
}

/**
 * The secrets in what `revisions` have and the origin lacks. A value that the origin's own files hold has nothing left
 * to give away, and is not among them.
 */
export async function findNewSecrets(
  remote: Searched,
  revisions: string[],
  options: GitOptions,
  lfs: LfsStore = LfsStore.cacheOf(remote.mirror),
): Promise<Sighting[]> {
  const { repository, redactor, mirror } = remote;
  if (redactor.isEmpty) return [];
  const order = ['--topo-order', '--reverse', '--in-commit-order'];
  const added = await findSecrets(
    remote,
    [...order, ...revisions, '--not', ...knownCommits(repository)],
    lfs,
    options,
  );
  if (added.size === 0) return [];
  const tips = [repository.base, repository.start, BRANCH_PREFIX + repository.defaultBranch];
  const trees = ['--ignore-missing', ...[...tips, claimRef(repository)].map((tip) => `${tip}^{tree}`)];
  const known = await findSecrets(remote, trees, LfsStore.cacheOf(mirror), options);
  return [...added.values()].filter(({ part }) => !known.has(part));
}

async function findSecrets(
  remote: Searched,
  revisions: string[],
  lfs: LfsStore,
  options: GitOptions,
): Promise<Map<string, Sighting>> {
  const sightings = new Map<string, Sighting>();
  let commit = '';
  await streamObjects(remote.mirror.folder, revisions, options, (object) => {
    if (object.type === 'commit') commit = object.id.slice(0, 7);
    const report: Report = (found, place) => {
      for (const { name, part } of found) {
        const sighting = sightings.get(part) ?? { name, part, places: new Set(), blobs: new Set() };
        if (sighting.places.size < MAX_PLACES) sighting.places.add(`${name} in ${place} of commit ${commit}`);
        if (object.type === 'blob') sighting.blobs.add(object.id);
        sightings.set(part, sighting);
      }
    };
    return object.type === 'tree'
      ? namesReader(remote, object, report)
      : contentReader(remote, object, { lfs, signal: options.signal }, report);
  });
  return sightings;
}

/** Searches whole paths, since a value with a slash is spread over several trees. */
function namesReader(remote: Searched, { path }: GitObject, report: Report): ObjectReader {
  let unread = '';
  return {
    push(chunk) {
      unread += chunk.toString('latin1');
      let end = 0;
      for (const entry of unread.matchAll(/\d+ ([^\0]+)\0[^]{20}/gy)) {
        const name = `${path}${path && '/'}${entry[1]}`;
        const { matches } = remote.redactor.search.in(Buffer.from(name, 'latin1'));
        if (matches.length > 0) report(matches, `the name ${shown(remote, name)}`);
        end = entry.index + entry[0].length;
      }
      unread = unread.slice(end);
    },
    end() {},
  };
}

function contentReader(
  remote: Searched,
  { type, size, path }: GitObject,
  { lfs, signal }: { lfs: LfsStore; signal: AbortSignal | undefined },
  report: Report,
): ObjectReader {
  const { search } = remote.redactor;
  const content = new FileSearch(search);
  const small: Buffer[] = [];
  return {
    push(chunk) {
      content.push(chunk);
      if (size < MAX_POINTER_BYTES) small.push(chunk);
    },
    async end() {
      const found = content.end();
      const pointer = parsePointer(Buffer.concat(small));
      if (pointer && lfs.has(pointer)) {
        const file = new FileSearch(search);
        for await (const chunk of createReadStream(lfs.pathOf(pointer), { signal }))
          file.push(chunk as Buffer);
        found.push(...file.end());
      }
      if (found.length === 0) return;
      report(found, type === 'commit' ? 'the message or author' : `the file ${shown(remote, path)}`);
    },
  };
}

function shown({ redactor }: Searched, path: string): string {
  return cut(oneLine(printable(redactor.bytes(Buffer.from(path, 'latin1')).toString())), 120);
}
