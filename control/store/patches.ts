/** What each claim left unpushed in each repository: a checkpoint, or the patch that an older version stored. */
import type { Checkpoint, Patch } from '../../shared/schemas/items.ts';
import type { Db, Tx } from './database.ts';
import { deleteRows, findRow } from './rows.ts';
import type { PatchRow } from './tables.ts';
import { discardBlob } from './uploads.ts';

export interface StoredCheckpoint extends Partial<Checkpoint> {
  savedAt: string;
  /** The blobs of its git packs. Each builds on those before it. */
  packs: { id: string; bytes: number }[];
}

export function checkpointOf(row: Pick<PatchRow, 'checkpoint'> | undefined): StoredCheckpoint | undefined {
  return row?.checkpoint ? (JSON.parse(row.checkpoint) as StoredCheckpoint) : undefined;
}

/** Replaces the claim's earlier record of that repository, and discards the blobs that only that one had. */
export async function savePatch(tx: Tx, patch: PatchRow): Promise<void> {
  const earlier = await findPatch(tx, patch.claim, patch.repository);
  if (earlier) await deletePatch(tx, earlier, blobsOf(patch));
  await tx.insertInto('patches').values(patch).execute();
}

export async function deletePatch(tx: Tx, patch: PatchRow, keptBlobs: string[] = []): Promise<void> {
  for (const id of blobsOf(patch)) if (!keptBlobs.includes(id)) await discardBlob(tx, id);
  await deleteRows(tx, 'patches', { id: patch.id });
}

export function findPatch(db: Db, claim: string, repository: string): Promise<PatchRow | undefined> {
  return findRow(db, 'patches', { claim, repository });
}

/** Oldest first. An empty one is not listed, but still supersedes the earlier ones. */
export async function patchesOfItem(db: Db, item: string): Promise<Patch[]> {
  const rows = await db
    .selectFrom('patches')
    .innerJoin('claims', 'claims.id', 'patches.claim')
    .selectAll('patches')
    .where('claims.item', '=', item)
    .orderBy('claims.ordinal')
    .orderBy('patches.repository')
    .execute();
  const newest = new Map(rows.map((row) => [row.repository, row]));
  return rows
    .filter(({ bytes, leftOut }) => bytes > 0 || leftOut > 0)
    .map((row) => {
      const { claim, repository, bytes, leftOut, settled } = row;
      const { packs: _packs, ...checkpoint } = checkpointOf(row) ?? { packs: [] };
      return {
        claim,
        repository,
        bytes,
        leftOut,
        current: bytes > 0 && !settled && newest.get(repository) === row,
        ...('commit' in checkpoint && { checkpoint: checkpoint as Checkpoint }),
      };
    });
}

function blobsOf(patch: PatchRow): string[] {
  return checkpointOf(patch)?.packs.map(({ id }) => id) ?? [patch.id];
}
