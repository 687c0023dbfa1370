import type { StageEntry } from '../../shared/schemas/claims.ts';
import type { Db, Tx } from './database.ts';
import { insertIfNew, rowsIn, updateRows } from './rows.ts';
import type { ItemRow } from './tables.ts';

/** A stage that is reported again, as by a restarted runner, keeps its first time. */
export async function saveStage(
  tx: Tx,
  item: ItemRow,
  claim: string,
  { ended, ...stage }: StageEntry & { ended: StageEntry[] },
): Promise<void> {
  await insertIfNew(tx, 'stages', { ...stage, claim, revision: item.revision });
  for (const { name, at } of ended) await updateRows(tx, 'stages', { claim, name }, { endedAt: at });
}

export async function stagesOfClaim(db: Db, claim: string): Promise<StageEntry[]> {
  const rows = await rowsIn(db, 'stages', { claim })
    .select(['name', 'at', 'endedAt'])
    .orderBy('revision')
    .execute();
  return rows.map(({ endedAt, ...stage }) => ({ ...stage, ...(endedAt && { endedAt }) }));
}

/** The revision at which each of the item's agents began, oldest first. */
export async function agentStarts(db: Db, item: string): Promise<{ claim: string; revision: number }[]> {
  return db
    .selectFrom('stages')
    .innerJoin('claims', 'claims.id', 'stages.claim')
    .select(['stages.claim', 'stages.revision'])
    .where((row) => row.and({ 'claims.item': item, 'stages.name': 'command' }))
    .orderBy('stages.revision')
    .execute();
}
