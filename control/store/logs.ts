import { MAX_CLAIM_LOG_BYTES, MAX_CLAIM_LOGS } from '../../shared/api/runner-routes.ts';
import { Refusal } from '../../shared/errors.ts';
import { insertChunk } from './chunks.ts';
import type { Db, Tx } from './database.ts';
import type { ItemRow, LogRow } from './tables.ts';
import { newId } from './values.ts';

export interface LogPiece {
  claim: string;
  name: string;
  offset: number;
  data: Buffer;
}

/** Stores the part of the piece that lies past the log's end. */
export async function appendLog(
  tx: Tx,
  item: ItemRow,
  { claim, name, offset, data }: LogPiece,
): Promise<void> {
  const logs = await logsOfClaim(tx, claim);
  const known = logs.find((log) => log.name === name);
  const log = known ?? { id: newId(), claim, name, bytes: 0, revision: item.revision };
  if (offset > log.bytes) {
    throw new Refusal(
      409,
      'log_gap',
      `${name} has ${log.bytes} bytes, and this piece starts at ${offset}. Send from ${log.bytes}.`,
    );
  }
  const fresh = data.subarray(log.bytes - offset);
  const total = logs.reduce((sum, { bytes }) => sum + bytes, fresh.length);
  if (total > MAX_CLAIM_LOG_BYTES || (!known && logs.length >= MAX_CLAIM_LOGS)) {
    throw new Refusal(
      413,
      'logs_full',
      `A claim stores at most ${MAX_CLAIM_LOGS} logs, of ${MAX_CLAIM_LOG_BYTES / 2 ** 20} MiB in all. Read the rest on its host.`,
    );
  }
  const bytes = log.bytes + fresh.length;
  await insertChunk(tx, log.id, log.bytes, fresh);
  await tx
    .insertInto('logs')
    .values({ ...log, bytes })
    .onConflict((conflict) => conflict.column('id').doUpdateSet({ bytes }))
    .execute();
}

/** In the order that they began. */
export function logsOfClaim(db: Db, claim: string): Promise<LogRow[]> {
  return db.selectFrom('logs').selectAll().where('claim', '=', claim).orderBy('revision').execute();
}

/** From the newest claim of the item that has a log of that name. */
export function newestLog(db: Db, item: string, name: string): Promise<LogRow | undefined> {
  return db
    .selectFrom('logs')
    .innerJoin('claims', 'claims.id', 'logs.claim')
    .selectAll('logs')
    .where('claims.item', '=', item)
    .where('logs.name', '=', name)
    .orderBy('claims.ordinal', 'desc')
    .executeTakeFirst();
}
