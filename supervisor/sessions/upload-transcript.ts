import { open } from 'node:fs/promises';
import { MAX_TRANSCRIPT_PIECE_BYTES } from '../../shared/limits.ts';
import type { CleanCopy } from './clean-copy.ts';
import type { SessionStore } from './store.ts';

/** Sends a copy of a linked session's transcript from `sent.bytes` on, and keeps that count up to date. */
export async function uploadTranscript(
  store: SessionStore,
  id: string,
  copy: Pick<CleanCopy, 'id' | 'file' | 'bytes'>,
  sent = { bytes: 0 },
): Promise<void> {
  const end = copy.bytes;
  if (sent.bytes === end) return;
  const file = await open(copy.file);
  try {
    const buffer = Buffer.allocUnsafe(MAX_TRANSCRIPT_PIECE_BYTES);
    while (sent.bytes < end) {
      const offset = sent.bytes;
      const length = Math.min(buffer.length, end - offset);
      // A newer copy has taken the file's place.
      if ((await file.read(buffer, 0, length, offset)).bytesRead < length) return;
      // A piece ends at a line break where it can, since a gateway masks each piece by itself.
      const body = buffer.subarray(0, buffer.lastIndexOf('\n', length - 1) + 1 || length);
      await store.append(id, { copy: copy.id, offset }, body);
      sent.bytes += body.length;
    }
  } finally {
    await file.close();
  }
}
