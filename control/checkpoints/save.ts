import { Refusal } from '../../shared/errors.ts';
import { MAX_CHECKPOINT_BYTES } from '../../shared/limits.ts';
import type { Tx } from '../store/database.ts';
import { checkpointOf, findPatch, savePatch, type StoredCheckpoint } from '../store/patches.ts';
import { commitUploadOrThrow, discardBlob } from '../store/uploads.ts';
import type { Upload } from '../uploads/files.ts';

export interface Increment extends Omit<StoredCheckpoint, 'packs'> {
  claim: string;
  repository: string;
  /** The commit of the stored checkpoint, if the pack only adds to that. */
  after?: string | undefined;
  leftOut: number;
}

/** Makes the uploaded pack a part of the claim's checkpoint, or all of it. It is safe to repeat. */
export async function saveCheckpoint(tx: Tx, increment: Increment, pack: Upload): Promise<void> {
  const { claim, repository, after, leftOut, ...checkpoint } = increment;
  const stored = checkpointOf(await findPatch(tx, claim, repository));
  if (stored && stored.savedAt >= checkpoint.savedAt) return discardBlob(tx, pack.id);
  if (after !== undefined && stored?.commit !== after)
    throw new Refusal(409, 'checkpoint_gap', `The stored checkpoint is not ${after}. Send a whole one.`);
  await (checkpoint.commit ? commitUploadOrThrow : discardBlob)(tx, pack.id);
  const packs = checkpoint.commit ? [...((after && stored?.packs) || []), pack] : [];
  const bytes = packs.reduce((sum, one) => sum + one.bytes, 0);
  if (bytes > MAX_CHECKPOINT_BYTES) {
    const limit = MAX_CHECKPOINT_BYTES / 2 ** 30;
    throw new Refusal(413, 'too_large', `A checkpoint's packs may have ${limit} GiB. Send a whole one.`);
  }
  const details = JSON.stringify({ ...checkpoint, packs } satisfies StoredCheckpoint);
  await savePatch(tx, { id: pack.id, claim, repository, bytes, leftOut, checkpoint: details, settled: null });
}
