import { Refusal } from '../../shared/errors.ts';
import { MAX_ITEM_SESSIONS, MAX_ITEM_TRANSCRIPT_BYTES, MAX_TRANSCRIPT_BYTES } from '../../shared/limits.ts';
import type { Recorder } from '../../shared/schemas/evidence.ts';
import type { Session } from '../../shared/schemas/items.ts';
import type { SessionDigest } from '../../shared/schemas/sessions.ts';
import { deleteChunks, insertChunk } from './chunks.ts';
import type { Db, Tx } from './database.ts';
import type { ItemRow, SessionRow } from './tables.ts';
import { flag, newId, sha256 } from './values.ts';

/** An item's digests are evaluated together. */
export const MAX_ITEM_DIGEST_BYTES = 32 * 1024 * 1024;

type Summary = Pick<Session, 'turns' | 'tokens' | 'cost'>;

export interface LinkedSession {
  traceId: string;
  subagent: boolean;
  recorder: Recorder;
  digest: SessionDigest;
}

export interface TranscriptPiece {
  copy: string;
  offset: number;
  data: Buffer;
}

export async function saveSession(tx: Tx, item: ItemRow, session: LinkedSession): Promise<void> {
  const { traceId, subagent, recorder } = session;
  const { turns, tokens, costUsd } = session.digest;
  const summary: Summary = { turns, tokens, cost: { usd: costUsd ?? 0, complete: costUsd !== null } };
  const digest = JSON.stringify(session.digest);
  const changes = {
    subagent: flag(subagent),
    recorder,
    summary: JSON.stringify(summary),
    digestHash: sha256(digest),
    digestBytes: Buffer.byteLength(digest),
  };
  const others = await otherSessions(tx, item.id, traceId);
  if (others.count >= MAX_ITEM_SESSIONS) throw full(`${MAX_ITEM_SESSIONS} sessions`);
  if (others.digestBytes + changes.digestBytes > MAX_ITEM_DIGEST_BYTES)
    throw full(`${MAX_ITEM_DIGEST_BYTES / 2 ** 20} MiB of commands and edits`);
  const { id } = await tx
    .insertInto('sessions')
    .values({ ...changes, id: newId(), item: item.id, traceId, bytes: 0, revision: item.revision })
    .onConflict((conflict) => conflict.columns(['item', 'traceId']).doUpdateSet(changes))
    .returning('id')
    .executeTakeFirstOrThrow();
  await tx
    .insertInto('digests')
    .values({ session: id, digest })
    .onConflict((conflict) => conflict.column('session').doUpdateSet({ digest }))
    .execute();
}

/** Stores the part of the piece that lies past the transcript's end. Two copies are never mixed. */
export async function appendTranscript(
  tx: Tx,
  session: SessionRow,
  { copy, offset, data }: TranscriptPiece,
): Promise<void> {
  const stored = copy === session.copyId ? session.bytes : 0;
  if (offset > stored) {
    throw new Refusal(
      409,
      'transcript_gap',
      `This copy of the transcript has ${stored} bytes stored, and the piece starts at ${offset}. Send it from the start.`,
    );
  }
  const fresh = data.subarray(stored - offset);
  const bytes = stored + fresh.length;
  const others = await otherSessions(tx, session.item, session.traceId);
  if (bytes > MAX_TRANSCRIPT_BYTES || others.bytes + bytes > MAX_ITEM_TRANSCRIPT_BYTES)
    throw full(
      `${MAX_ITEM_TRANSCRIPT_BYTES / 2 ** 20} MiB of transcripts, ${MAX_TRANSCRIPT_BYTES / 2 ** 20} MiB each`,
    );
  if (stored === 0) await deleteChunks(tx, session.id);
  await insertChunk(tx, session.id, stored, fresh);
  await tx.updateTable('sessions').set({ copyId: copy, bytes }).where('id', '=', session.id).execute();
}

/** In the order that they were linked. */
export function sessionsOfItem(db: Db, item: string): Promise<SessionRow[]> {
  return db.selectFrom('sessions').selectAll().where('item', '=', item).orderBy('revision').execute();
}

export function findSession(db: Db, item: string, traceId: string): Promise<SessionRow | undefined> {
  return db
    .selectFrom('sessions')
    .selectAll()
    .where((row) => row.and({ item, traceId }))
    .executeTakeFirst();
}

export async function readDigest(db: Db, { id }: SessionRow): Promise<SessionDigest> {
  const row = await db
    .selectFrom('digests')
    .select('digest')
    .where('session', '=', id)
    .executeTakeFirstOrThrow();
  return JSON.parse(row.digest) as SessionDigest;
}

export function sessionView({ traceId, subagent, recorder, summary, bytes }: SessionRow): Session {
  return { traceId, subagent: subagent === 1, recorder, ...(JSON.parse(summary) as Summary), bytes };
}

async function otherSessions(
  db: Db,
  item: string,
  traceId: string,
): Promise<{ count: number; bytes: number; digestBytes: number }> {
  const { count, bytes, digestBytes } = await db
    .selectFrom('sessions')
    .select(({ fn }) => [
      fn.countAll().as('count'),
      fn.sum('bytes').as('bytes'),
      fn.sum('digestBytes').as('digestBytes'),
    ])
    .where('item', '=', item)
    .where('traceId', '!=', traceId)
    .executeTakeFirstOrThrow();
  return { count: Number(count), bytes: Number(bytes), digestBytes: Number(digestBytes) };
}

function full(limit: string): Refusal {
  return new Refusal(413, 'sessions_full', `An item stores at most ${limit}. Continue on a new item.`);
}
