import { setImmediate } from 'node:timers/promises';
import { sql, type SelectQueryBuilder } from 'kysely';
import type { Db } from '../store/database.ts';
import { rowsIn } from '../store/rows.ts';
import type { ItemRow, Tables } from '../store/tables.ts';
import type { Scope } from './period.ts';

const ITEMS_AT_ONCE = 2000;

export type ReportedItem = Pick<
  ItemRow,
  | 'number'
  | 'title'
  | 'repository'
  | 'listState'
  | 'priority'
  | 'batch'
  | 'schedule'
  | 'firstVerdict'
  | 'createdAt'
  | 'mergedAt'
> & { /** Within the period. */ costUsd: number | null };

export function itemsIn(db: Db, { factory, repository }: Scope): SelectQueryBuilder<Tables, 'items', object> {
  return rowsIn(db, 'items', { factory, ...(repository !== undefined && { repository }) });
}

/** The items that were made or merged in the period, or cost something in it. They come in parts, so that others can use the store. */
export async function* reportedItems(db: Db, scope: Scope): AsyncGenerator<ReportedItem[]> {
  const { since } = scope;
  const cost = sql<
    number | null
  >`(select sum(cost_usd) from claims where item = items.id and spent_at >= ${since})`;
  for (let after: number | undefined = 0; after !== undefined;) {
    const items: ReportedItem[] = await itemsIn(db, scope)
      .select(['number', 'title', 'repository', 'listState', 'priority', 'batch', 'schedule'])
      .select(['firstVerdict', 'createdAt', 'mergedAt', cost.as('costUsd')])
      .where('number', '>', after)
      .where((item) =>
        item.or([item('createdAt', '>=', since), item('mergedAt', '>=', since), item(cost, '>', 0)]),
      )
      .orderBy('number')
      .limit(ITEMS_AT_ONCE)
      .execute();
    yield items;
    await setImmediate();
    after = items[ITEMS_AT_ONCE - 1]?.number;
  }
}

export function minutesToMerge(createdAt: string, mergedAt: string): number {
  return Math.max(0, Date.parse(mergedAt) - Date.parse(createdAt)) / 60_000;
}
