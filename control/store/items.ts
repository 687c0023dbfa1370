import { countAccepted } from '../../shared/evidence/acceptance.ts';
import type { Question } from '../../shared/schemas/conversation.ts';
import type { Criterion, Evidence } from '../../shared/schemas/evidence.ts';
import type { Issue, ItemSummary } from '../../shared/schemas/items.ts';
import type { Overrides } from '../../shared/schemas/settings.ts';
import type { ItemRef } from '../../shared/temporal/contracts.ts';
import type { Db, Tx } from './database.ts';
import { storeSearchText } from './item-search.ts';
import { IS_MERGED, storeListState } from './list-state.ts';
import { rowsIn, updateRows } from './rows.ts';
import type { ItemRow } from './tables.ts';
import { flag, now } from './values.ts';

export interface NewItem {
  repository: string;
  title: string;
  body: string;
  criteria: Criterion[];
  issue?: Issue;
  automations: boolean;
  unattended?: boolean;
  refactor?: boolean;
  alone: boolean;
  also?: string[];
  overrides: Overrides;
}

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
  'createdAt',
] as const;

export function itemId({ factory, item }: ItemRef): string {
  return `${factory}/${item}`;
}

export async function insertItem(
  tx: Tx,
  factory: string,
  { alone, also = [], ...item }: NewItem,
): Promise<ItemRow> {
  const { lastItem: number } = await tx
    .updateTable('factories')
    .set((row) => ({ lastItem: row('lastItem', '+', 1) }))
    .where('slug', '=', factory)
    .returning('lastItem')
    .executeTakeFirstOrThrow();
  const row: ItemRow = {
    ...item,
    id: itemId({ factory, item: number }),
    factory,
    number,
    criteria: JSON.stringify(item.criteria),
    issue: item.issue ? JSON.stringify(item.issue) : null,
    criteriaByAgent: 0,
    automations: flag(item.automations),
    paused: null,
    unattended: flag(item.unattended ?? false),
    refactor: flag(
      item.refactor === true || (item.issue?.labels.some((label) => /^refactor$/i.test(label)) ?? false),
    ),
    question: null,
    answer: null,
    ignoresClaimScope: flag(alone || also.length > 0),
    otherRepositories: JSON.stringify(also),
    overrides: JSON.stringify(item.overrides),
    state: 'open',
    listState: 'not-built',
    revision: 0,
    verdict: 'waiting',
    accepted: null,
    verdictRevision: 0,
    askedAfter: 0,
    readAt: '',
    createdAt: now(),
  };
  await tx.insertInto('items').values(row).execute();
  await storeSearchText(tx, [row]);
  return row;
}

export function findItem(db: Db, id: string): Promise<ItemRow | undefined> {
  return db.selectFrom('items').selectAll().where('id', '=', id).executeTakeFirst();
}

export function readItem(db: Db, id: string): Promise<ItemRow> {
  return db.selectFrom('items').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
}

/** Locks the item's row until the transaction ends, and increments its revision. */
export function lockItem(tx: Tx, id: string): Promise<ItemRow> {
  return tx
    .updateTable('items')
    .set((row) => ({ revision: row('revision', '+', 1) }))
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow();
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

export async function saveCriteria(
  tx: Tx,
  item: ItemRow,
  criteria: Criterion[],
  byAgent: boolean,
): Promise<void> {
  const criteriaByAgent = flag(byAgent && criteria.length > 0);
  await updateRows(tx, 'items', { id: item.id }, { criteria: JSON.stringify(criteria), criteriaByAgent });
}

/** Does nothing if a verdict from a later revision is stored. */
export async function saveVerdict(db: Db, item: ItemRow, { verdict, rows }: Evidence): Promise<void> {
  await db
    .updateTable('items')
    .set({ verdict, accepted: countAccepted(rows) || null, verdictRevision: item.revision })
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
  return {
    item: number,
    title,
    repository,
    state: merged ? 'merged' : state,
    verdict,
    accepted: accepted ?? undefined,
    question: questionOf(row),
    paused: paused && { by: paused.by, at: paused.at },
    createdAt,
  };
}
