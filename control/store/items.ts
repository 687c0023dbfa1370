import { sql } from 'kysely';
import type { Priority } from '../../shared/priority.ts';
import { countAccepted } from '../../shared/evidence/acceptance.ts';
import type { Question } from '../../shared/schemas/conversation.ts';
import type { Criterion, Evidence, Verdict } from '../../shared/schemas/evidence.ts';
import type { Issue, ItemSummary } from '../../shared/schemas/items.ts';
import type { ItemRef } from '../../shared/temporal/contracts.ts';
import { causeText } from './causes.ts';
import type { Db, Tx } from './database.ts';
import { IS_MERGED, storeListState } from './list-state.ts';
import type { Authority } from './members.ts';
import { rowsIn, updateRows } from './rows.ts';
import type { ItemRow } from './tables.ts';
import { flag, now } from './values.ts';

/** `automations` is what the item had before. */
export type Pause = NonNullable<ItemSummary['paused']> & Pick<ItemRow, 'automations'>;

export const SUMMARY_COLUMNS = [
  'number',
  'title',
  'repository',
  'state',
  'verdict',
  'accepted',
  'question',
  'paused',
  'priority',
  'autoMerge',
  'batch',
  'schedule',
  'unchanged',
  'createdAt',
] as const;

/** Whether a claim of the item has come to an end of its own, and none is running. */
const IS_BUILT = sql`(
  exists (select 1 from claims where item = items.id and host is not null and status in ('succeeded', 'failed')
    and coalesce(code, '') <> 'host_lost')
  and not exists (select 1 from claims where item = items.id and status = 'running'))`;

export function itemId({ factory, item }: ItemRef): string {
  return `${factory}/${item}`;
}

/** Its waiting claims join the end of that priority's queue. The caller must signal the item's workflow. */
export async function savePriority(tx: Tx, item: ItemRow, priority: Priority): Promise<void> {
  if (priority === (item.priority ?? 'normal')) return;
  await updateRows(tx, 'items', { id: item.id }, { priority });
  await updateRows(tx, 'claims', { item: item.id, status: 'waiting' }, { queuedAt: now() });
}

export function findItem(db: Db, id: string): Promise<ItemRow | undefined> {
  return db.selectFrom('items').selectAll().where('id', '=', id).executeTakeFirst();
}

export function readItem(db: Db, id: string): Promise<ItemRow> {
  return db.selectFrom('items').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
}

/** Locks the item's row until the transaction ends, and increments its revision. */
export function lockItem(tx: Tx, id: string, { byHost = false } = {}): Promise<ItemRow> {
  return tx
    .updateTable('items')
    .set({
      revision: sql`revision + 1`,
      ...(byHost && { hostWrites: sql<number>`coalesce(host_writes, 0) + 1` }),
    })
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Rises with each write to the item that its host does not know of. */
export function revisionForHost({ revision, hostWrites }: Pick<ItemRow, 'revision' | 'hostWrites'>): number {
  return revision - (hostWrites ?? 0);
}

export async function updateItem(tx: Tx, id: string, change: Partial<ItemRow>): Promise<void> {
  await tx.updateTable('items').set(change).where('id', '=', id).execute();
  await storeListState(tx, id);
}

export function questionOf({ question }: Pick<ItemRow, 'question'>): Question | undefined {
  return question === null ? undefined : (JSON.parse(question) as Question);
}

export function criteriaOf(item: ItemRow): Criterion[] {
  return JSON.parse(item.criteria) as Criterion[];
}

export function issueOf(item: Pick<ItemRow, 'issue'>): Issue | undefined {
  return item.issue === null ? undefined : (JSON.parse(item.issue) as Issue);
}

export function pauseOf({ paused }: Pick<ItemRow, 'paused'>): Pause | undefined {
  return paused === null ? undefined : (JSON.parse(paused) as Pause);
}

export function autoMergeOf({ autoMerge }: Pick<ItemRow, 'autoMerge'>): Authority | undefined {
  return autoMerge === null ? undefined : (JSON.parse(autoMerge) as Authority);
}

/** What was recorded for a criterion that now reads differently, or is gone, is out of date. */
export async function saveCriteria(
  tx: Tx,
  item: ItemRow,
  criteria: Criterion[],
  byAgent: boolean,
): Promise<void> {
  const criteriaByAgent = flag(byAgent && criteria.length > 0);
  await updateRows(tx, 'items', { id: item.id }, { criteria: JSON.stringify(criteria), criteriaByAgent });
  const texts = new Map(criteria.map(({ id, text }) => [id, text]));
  for (const { id, text } of criteriaOf(item))
    if (texts.get(id) !== text)
      await updateRows(tx, 'artifacts', { item: item.id, criterion: id }, { outdated: 1 });
}

/** Does nothing if a verdict from a later revision is stored. */
export async function saveVerdict(db: Db, item: ItemRow, evidence: Evidence): Promise<void> {
  const { verdict, rows } = evidence;
  await db
    .updateTable('items')
    .set({
      verdict,
      accepted: countAccepted(rows) || null,
      cause: causeText(evidence),
      verdictRevision: item.revision,
    })
    .$if(verdict !== 'waiting', (update) =>
      update.set({
        firstVerdict: sql<Verdict | null>`coalesce(first_verdict, case when unchanged is null and ${IS_BUILT} then ${verdict} end)`,
      }),
    )
    .where('id', '=', item.id)
    .where('verdictRevision', '<=', item.revision)
    .execute();
}

export async function isMerged(db: Db, id: string): Promise<boolean> {
  return (await rowsIn(db, 'items', { id }).select('id').where(IS_MERGED).executeTakeFirst()) !== undefined;
}

export function itemSummary(
  row: Pick<ItemRow, (typeof SUMMARY_COLUMNS)[number]>,
  merged: boolean,
): ItemSummary {
  const { number, title, repository, state, verdict, accepted, createdAt } = row;
  const paused = pauseOf(row);
  const autoMerge = autoMergeOf(row);
  return {
    item: number,
    title,
    repository,
    state: merged ? 'merged' : state,
    verdict,
    accepted: accepted ?? undefined,
    question: questionOf(row),
    paused: paused && { by: paused.by, at: paused.at },
    priority: row.priority ?? 'normal',
    autoMerge: autoMerge && { by: autoMerge.by },
    batch: row.batch ?? undefined,
    schedule: row.schedule ?? undefined,
    unchanged: row.unchanged === 1 || undefined,
    createdAt,
  };
}
