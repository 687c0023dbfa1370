import type { Client } from './client.ts';
import { MAX_TRANSCRIPT_PIECE_BYTES } from '../limits.ts';

/** Sends `bytes`, which stand at `offset` in that copy of a linked session's transcript. */
export async function uploadTranscript(
  api: Client,
  params: { item: number; id: string },
  { copy, offset }: { copy: string; offset: number },
  bytes: Buffer,
): Promise<void> {
  for (let at = 0; at < bytes.length; at += MAX_TRANSCRIPT_PIECE_BYTES) {
    await api.call('PUT /v1/items/:item/sessions/:id/transcript', {
      params,
      query: { copy, offset: offset + at },
      body: bytes.subarray(at, at + MAX_TRANSCRIPT_PIECE_BYTES),
    });
  }
}
