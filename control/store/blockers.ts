/** The items that must be merged before another is built. */
import { sql } from 'kysely';
import { Refusal } from '../../shared/errors.ts';
import type { Blocker } from '../../shared/schemas/items.ts';
import type { Db, Tx } from './database.ts';
import { storeListState } from './list-state.ts';
import { deleteRows, rowsIn } from './rows.ts';
import type { ItemRow } from './tables.ts';

export async function blockersOf(db: Db, item: string): Promise<Blocker[]> {
  const rows = await rowsIn(db, 'blockers', { item })
    .innerJoin('items', 'items.id', 'blockers.blocker')
    .select(['number', 'title', 'state', 'mergedAt'])
    .orderBy('number')
    .execute();
  return rows.map(({ number, title, state, mergedAt }) => ({
    item: number,
    title,
    state: mergedAt === null ? state : 'merged',
  }));
}

/** The ids of the open items that come after this one. */
export async function itemsAfter(db: Db, blocker: string): Promise<string[]> {
  const rows = await rowsIn(db, 'blockers', { blocker })
    .innerJoin('items', 'items.id', 'blockers.item')
    .select('items.id')
    .where('listState', 'not in', ['merged', 'closed'])
    .execute();
  return rows.map(({ id }) => id);
}

/** Returns the items' ids. It refuses a number that no item has. */
export async function findBlockers(db: Db, factory: string, numbers: number[]): Promise<string[]> {
  if (numbers.length === 0) return [];
  const rows = await rowsIn(db, 'items', { factory })
    .select(['id', 'number'])
    .where('number', 'in', numbers)
    .execute();
  const unknown = numbers.find((number) => !rows.some((row) => row.number === number));
  if (unknown === undefined) return rows.map(({ id }) => id);
  throw new Refusal(404, 'not_found', `There is no item ${unknown} to wait for. Check the number.`);
}

export async function insertBlockers(tx: Tx, item: string, blockers: string[]): Promise<void> {
  if (blockers.length === 0) return;
  await tx
    .insertInto('blockers')
    .values(blockers.map((blocker) => ({ item, blocker })))
    .execute();
  await storeListState(tx, item);
}

/** The factory must be locked, so that two edits cannot each close half of a cycle. */
export async function replaceBlockers(tx: Tx, item: ItemRow, numbers: number[]): Promise<void> {
  const blockers = await findBlockers(tx, item.factory, numbers);
  const { rows } = await sql<{ number: number }>`
    with recursive behind (id) as (
      select cast(${item.id} as text) union select item from blockers join behind on blocker = behind.id)
    select number from items join behind on items.id = behind.id`.execute(tx);
  const closing = rows.find(({ number }) => numbers.includes(number))?.number;
  if (closing !== undefined) {
    const why = closing === item.number ? 'itself' : `item ${closing}, which comes after it`;
    throw new Refusal(
      409,
      'cycle',
      `Item ${item.number} cannot wait for ${why}. Neither would ever be built.`,
    );
  }
  await deleteRows(tx, 'blockers', { item: item.id });
  await insertBlockers(tx, item.id, blockers);
  await storeListState(tx, item.id);
}
