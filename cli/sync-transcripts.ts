import { createReadStream } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '../shared/client/client.ts';
import { UsageError } from '../shared/errors.ts';
import type { Session } from '../shared/schemas/items.ts';
import { AgentName } from '../shared/schemas/settings.ts';
import { AGENTS } from '../supervisor/agents/registry.ts';
import { linesOfParts, nextPart, partsUpTo, sessionIdOf, type Part } from '../supervisor/sessions/parts.ts';
import { storeOfItem } from '../supervisor/sessions/store.ts';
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

export { handBack, isTakenOver } from './takeover/hand-back.ts';

/** Of a session that a build has worked in, only the new lines are stored, as its next part. */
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
  const store = storeOfItem(api, item);
  const { sessions, claims } = await api.call('GET /v1/items/:item', { params: { item } });
  const agent = AgentName.options.find((name) => AGENTS[name].transcripts === format);
  const folder = await mkdtemp(join(tmpdir(), 'outerlayer-sync-'));
  try {
    for (const { file, traceId: id, subagent } of transcripts) {
      const { traceId, earlier } = partToSync(sessions, id);
      const others = sessions.filter((one) => sessionIdOf(one) === id && one.traceId !== traceId);
      if (others.length > 0 && claims.some(({ status, ranAgent }) => status === 'running' && ranAgent)) {
        // A build's sessions are uploaded as they grow.
        if (process.env.OUTERLAYER_QUEUE) continue;
        throw new UsageError(`An agent is at work on item ${item}. Wait for it or cancel it, and sync then.`);
      }
      const known = await linesOfParts(
        api,
        item,
        others.map((one) => one.traceId),
      );
      const copy = new CleanCopy(join(folder, 'copy.jsonl'), secrets, format.newReader(), known);
      await copy.take(createReadStream(file)).catch((error: unknown) => {
        throw unreadable(file, error);
      });
      const digest = copy.digest();
      if (digest.turns === 0 && earlier.length > 0) continue;
      if (digest.turns === 0 && file === transcripts[0]?.file)
        throw new UsageError(
          `${file} holds no reply of a model. Name a ${format.title} transcript, saved as UTF-8.`,
        );
      await store.link(traceId, {
        subagent,
        digest,
        agent: subagent ? undefined : agent,
        continues: earlier.at(-1),
      });
      await uploadTranscript(store, traceId, copy);
      for (const problem of [digest.incomplete, copy.whyCutShort]) if (problem) tell(`${file}: ${problem}`);
      synced.push({ traceId, subagent, turns: digest.turns });
    }
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
  return synced;
}

/** A person's part is replaced when it is synced again, unless a build has gone on from it. */
function partToSync(sessions: Session[], id: string): Part {
  const last = sessions.findLast((one) => sessionIdOf(one) === id);
  if (!last) return { traceId: id, earlier: [] };
  if (last.recorder !== 'person' && last.agent) return nextPart(sessions, last, `sync${sessions.length}`);
  return { traceId: last.traceId, earlier: partsUpTo(sessions, last.continues) };
}
