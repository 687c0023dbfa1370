import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Client } from '../../../shared/client/client.ts';
import { storeOfItem } from '../../../supervisor/sessions/store.ts';
import { uploadTranscript } from '../../../supervisor/sessions/upload-transcript.ts';
import { temporaryFolder } from '../../support/git.ts';

const COPIES = temporaryFolder();

/** Stores a session of one turn, with this transcript. */
export async function sync(api: Client, item: number, id: string, content: string) {
  const digest = { turns: 1, tokens: {}, costUsd: null, commands: [], edits: [] };
  await api.call('PUT /v1/items/:item/sessions/:id', {
    params: { item, id },
    body: { subagent: false, digest },
  });
  const copy = { id: crypto.randomUUID(), file: join(COPIES, id), bytes: Buffer.byteLength(content) };
  writeFileSync(copy.file, content);
  await uploadTranscript(storeOfItem(api, item), id, copy);
}
