import { Refusal } from '../../shared/errors.ts';
import { MAX_ITEM_SESSIONS, MAX_ITEM_TRANSCRIPT_BYTES } from '../../shared/limits.ts';
import type { Recorder } from '../../shared/schemas/evidence.ts';
import type { Session } from '../../shared/schemas/items.ts';
import type { LinkedSession, SessionDigest } from '../../shared/schemas/sessions.ts';
import { knownCostOf } from '../../shared/sessions/cost.ts';
import type { Db, Tx } from './database.ts';
import { upsert, findRow, rowsIn } from './rows.ts';
import type { ItemRow, SessionRow } from './tables.ts';
import { flag, newId, now, sha256 } from './values.ts';

/** An item's session digests are loaded all at once, so their total size is bounded. */
export const MAX_ITEM_DIGEST_BYTES = 32 * 1024 * 1024;

type Summary = Pick<Session, 'turns' | 'tokens' | 'cost' | 'incomplete'>;

export async function saveSession(
  tx: Tx,
  item: ItemRow,
  session: LinkedSession & { traceId: string; recorder: Recorder },
): Promise<void> {
  const { traceId, subagent, recorder } = session;
  const others = await otherSessions(tx, item.id, traceId);
  if (others.count >= MAX_ITEM_SESSIONS) throw full(`${MAX_ITEM_SESSIONS} sessions`);
  const { digest, incomplete } = withinRoom(session.digest, MAX_ITEM_DIGEST_BYTES - others.digestBytes);
  const { turns, tokens, costUsd } = session.digest;
  const cost = { usd: costUsd ?? knownCostOf(tokens).usd, complete: costUsd !== null };
  const summary: Summary = { turns, tokens, cost, incomplete };
  const changes = {
    subagent: flag(subagent),
    recorder,
    agent: session.agent ?? null,
    continues: session.continues ?? null,
    savedAt: now(),
    summary: JSON.stringify(summary),
    digestHash: sha256(digest),
    digestBytes: Buffer.byteLength(digest),
  };
  const { id } = await tx
    .insertInto('sessions')
    .values({ ...changes, id: newId(), item: item.id, traceId, bytes: 0, revision: item.revision })
    .onConflict((conflict) => conflict.columns(['item', 'traceId']).doUpdateSet(changes))
    .returning('id')
    .executeTakeFirstOrThrow();
  await upsert(tx, 'digests', ['session'], { session: id, digest }, { digest });
}

/** The digest as JSON. One that does not fit keeps its cost, since a refusal would leave an older one standing as whole. */
function withinRoom(whole: SessionDigest, bytes: number): { digest: string; incomplete: string | undefined } {
  const digest = JSON.stringify(whole);
  if (Buffer.byteLength(digest) <= bytes) return { digest, incomplete: whole.incomplete };
  const incomplete = `An item stores at most ${MAX_ITEM_DIGEST_BYTES / 2 ** 20} MiB of commands and edits.`;
  return { digest: JSON.stringify({ ...whole, commands: [], edits: [], incomplete }), incomplete };
}

export async function checkTranscriptLimit(db: Db, session: SessionRow, bytes: number): Promise<void> {
  const others = await otherSessions(db, session.item, session.traceId);
  if (others.bytes + bytes > MAX_ITEM_TRANSCRIPT_BYTES)
    throw full(`${MAX_ITEM_TRANSCRIPT_BYTES / 2 ** 30} GiB of transcripts`);
}

export async function saveTranscript(
  tx: Tx,
  id: string,
  transcript: Pick<SessionRow, 'copyId' | 'blobKey' | 'bytes'>,
): Promise<void> {
  await tx.updateTable('sessions').set(transcript).where('id', '=', id).execute();
}

/** In the order that they were linked. */
export function sessionsOfItem(db: Db, item: string): Promise<SessionRow[]> {
  return db.selectFrom('sessions').selectAll().where('item', '=', item).orderBy('revision').execute();
}

export function findSession(db: Db, item: string, traceId: string): Promise<SessionRow | undefined> {
  return findRow(db, 'sessions', { item, traceId });
}

export async function readDigest(db: Db, { id }: SessionRow): Promise<SessionDigest> {
  const row = await rowsIn(db, 'digests', { session: id }).select('digest').executeTakeFirstOrThrow();
  return JSON.parse(row.digest) as SessionDigest;
}

export function sessionView(row: SessionRow): Session {
  const { traceId, subagent, recorder, summary, bytes } = row;
  return {
    traceId,
    subagent: subagent === 1,
    recorder,
    agent: row.agent ?? undefined,
    continues: row.continues ?? undefined,
    savedAt: row.savedAt ?? undefined,
    ...(JSON.parse(summary) as Summary),
    bytes,
  };
}

async function otherSessions(
  db: Db,
  item: string,
  traceId: string,
): Promise<{ count: number; bytes: number; digestBytes: number }> {
  const { count, bytes, digestBytes } = await rowsIn(db, 'sessions', { item })
    .select(({ fn }) => [
      fn.countAll().as('count'),
      fn.sum('bytes').as('bytes'),
      fn.sum('digestBytes').as('digestBytes'),
    ])
    .where('traceId', '!=', traceId)
    .executeTakeFirstOrThrow();
  return { count: Number(count), bytes: Number(bytes), digestBytes: Number(digestBytes) };
}

function full(limit: string): Refusal {
  return new Refusal(413, 'sessions_full', `An item stores at most ${limit}. Continue on a new item.`);
}
