import { createReadStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '../shared/client/client.ts';
import { UsageError } from '../shared/errors.ts';
import type { Session } from '../shared/schemas/items.ts';
import type { LocalSession } from '../supervisor/agents/local-session.ts';
import { SecretSearch } from '../supervisor/secrets/search.ts';
import { CleanCopy } from '../supervisor/sessions/clean-copy.ts';
import { uploadTranscript } from '../supervisor/sessions/upload-transcript.ts';
import { unreadable } from './input/user-files.ts';
import { tell } from './output.ts';

/** The scanner knows a secret by its shape. These variables hold one of any shape. */
const SECRET_VARIABLE = /(?:KEY|TOKEN|SECRET|PASSWORD)$/;

type Synced = Pick<Session, 'traceId' | 'subagent' | 'turns'>;

export { findSession as findTranscripts } from '../supervisor/agents/local-session.ts';

export async function syncTranscripts(
  api: Client,
  item: number,
  { format, transcripts }: LocalSession,
): Promise<Synced[]> {
  const secrets = new SecretSearch(
    Object.entries(process.env).flatMap(([name, value]) =>
      value && SECRET_VARIABLE.test(name) ? value : [],
    ),
  );
  const synced: Synced[] = [];
  const folder = await mkdtemp(join(tmpdir(), 'outerlayer-sync-'));
  try {
    for (const { file, traceId, subagent } of transcripts) {
      const copy = new CleanCopy(join(folder, 'copy.jsonl'), secrets, format.newReader());
      await copy.take(createReadStream(file)).catch((error: unknown) => {
        throw unreadable(file, error);
      });
      const digest = copy.digest();
      if (digest.turns === 0 && file === transcripts[0]?.file)
        throw new UsageError(
          `${file} holds no reply of a model. Name a ${format.title} transcript, saved as UTF-8.`,
        );
      const params = { item, id: traceId };
      await api.call('PUT /v1/items/:item/sessions/:id', { params, body: { subagent, digest } });
      await uploadTranscript(api, params, copy);
      for (const problem of [digest.incomplete, copy.whyCutShort]) if (problem) tell(`${file}: ${problem}`);
      synced.push({ traceId, subagent, turns: digest.turns });
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  return synced;
}
