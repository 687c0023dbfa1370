import { unlessMissing } from './errors.ts';
import type { MarkedComment } from './forge.ts';

type Id = number | bigint;

/** How one forge's comments on one issue or pull request are read and written. */
export interface OwnComments {
  /** Those of our account that start with `marker`, oldest first. Anyone can copy a marker. */
  find(marker: string): Promise<{ id: Id; body?: string | undefined }[]>;
  create(body: string): Promise<unknown>;
  edit(id: Id, body: string): Promise<unknown>;
  remove(id: Id): Promise<unknown>;
}

/**
 * Leaves one comment that starts with `marker`, and makes it read `body`. It searches each time instead of storing an
 * id, which a crash or a deletion could make wrong.
 */
export async function writeMarked(
  comments: OwnComments,
  { marker, body, signal }: MarkedComment,
): Promise<void> {
  let found = await comments.find(marker);
  signal?.throwIfAborted();
  if (found.length === 0) {
    await comments.create(body);
    // No forge creates a comment on condition, and another attempt may have made one while this one was stalled.
    found = await comments.find(marker);
  }
  const [oldest, ...doubles] = found;
  for (const { id } of doubles) await unlessMissing(comments.remove(id));
  if (oldest && oldest.body !== body) await comments.edit(oldest.id, body);
}
