/** A stored checkpoint is a series of packs. These join them with the repository's mirror, for one download. */
import type { Readable, Writable } from 'node:stream';
import { SUBMODULES_AFTER, SUBMODULES_BEFORE } from '../../shared/claims/unpushed.ts';
import { Failure } from '../../shared/errors.ts';
import { ObjectFolder } from '../../shared/git/object-folder.ts';
import { BRANCH_PREFIX } from '../../shared/git/refs.ts';
import { streamOf } from '../../shared/git/run.ts';
import { MAX_CHECKPOINT_BYTES } from '../../shared/limits.ts';
import type { Checkpoint } from '../../shared/schemas/items.ts';
import { mergeTrees } from '../forges/merge-trees.ts';
import type { Services } from '../services.ts';
import type { StoredCheckpoint } from '../store/patches.ts';
import type { RepositoryRow } from '../store/tables.ts';

export interface Source {
  repository: RepositoryRow;
  checkpoint: StoredCheckpoint & Checkpoint;
}

const PATCH = ['diff-tree', '-r', '--patch', '--binary', '--full-index'];

/**
 * All of the work as one patch. It applies to `head` if the work merges cleanly with that, and otherwise to the commit
 * that the work builds on.
 */
export function readAsPatch(services: Services, source: Source, head?: string): Promise<Readable> {
  const { commit, from } = source.checkpoint;
  return read(services, source, async (objects, output) => {
    const { mirror, variables } = objects;
    const hasMoved = head !== undefined && head !== from && (await mirror.hasCommits([head]));
    const merged = hasMoved && (await mergeTrees(mirror.folder, head, commit, { variables }));
    await objects.git([...PATCH, ...(merged && !merged.conflicts ? [head, merged.tree] : [from, commit])], {
      output,
    });
    if (await objects.line('rev-parse', '--revs-only', `${commit}^2`))
      await objects.git([...PATCH, commit + SUBMODULES_BEFORE, commit + SUBMODULES_AFTER], { output });
  });
}

/** One pack of all that a clone of the default branch lacks. */
export function readAsPack(services: Services, source: Source): Promise<Readable> {
  const { commit, from } = source.checkpoint;
  return read(services, source, async (objects, output) => {
    const main = BRANCH_PREFIX + source.repository.defaultBranch;
    const shared = await objects.line('merge-base', commit, main).catch(() => '');
    const input = [commit, from, ...(shared ? [`^${shared}`] : []), ''].join('\n');
    await objects.git(['pack-objects', '--revs', '--stdout', '--delta-base-offset'], { input, output });
  });
}

async function read(
  services: Services,
  source: Source,
  write: (objects: ObjectFolder, output: Writable) => Promise<void>,
): Promise<Readable> {
  const { repository } = source;
  const objects = await load(services, source).catch(async (error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    // The packs build on the default branch, of which the host may have had a newer commit.
    await services.forges.of(repository).branches(repository);
    return load(services, source);
  });
  return streamOf((output) => write(objects, output).finally(() => objects.remove()));
}

async function load({ mirrors, blobs }: Services, { repository, checkpoint }: Source): Promise<ObjectFolder> {
  const objects = await ObjectFolder.make(await mirrors.of(repository));
  try {
    for (const { id, bytes } of checkpoint.packs)
      await objects.add(blobs.read(id, { start: 0, end: bytes }), MAX_CHECKPOINT_BYTES);
    await objects.git(['cat-file', '-e', checkpoint.commit]);
    return objects;
  } catch (error) {
    await objects.remove();
    throw error;
  }
}
