import { sql, type Expression, type SelectQueryBuilder, type SqlBool } from 'kysely';
import { Refusal } from '../../shared/errors.ts';
import {
  ListFilter,
  ListState,
  type ItemCounts,
  type ItemSearch,
  type ListedItem,
} from '../../shared/schemas/work-list.ts';
import { causesOf } from './causes.ts';
import type { Db, Tx } from './database.ts';
import { matches, storeSearchText } from './item-search.ts';
import { itemSummary, SUMMARY_COLUMNS } from './items.ts';
import { IS_BLOCKED, LIST_STATE, storeListState } from './list-state.ts';
import { readPage, type Page, type PageRequest } from './paging.ts';
import { queuePlaces } from './queue-places.ts';
import type { Tables } from './tables.ts';
import { claimsInOrder } from './turns.ts';

const REPAIR_BATCH = 200;
/** Added to the number of an item whose title matches, so that it comes before those that match elsewhere. */
const TITLE_RANK = 1_000_000_000;

const IS_RUNNING = sql`exists (select 1 from claims where item = items.id and status = 'running')`;
const isIn = (...states: ListState[]): Expression<SqlBool> => sql`list_state in (${sql.join(states)})`;

const FILTERS: Record<Exclude<ListFilter, ListState>, Expression<SqlBool>> = {
  failed: sql`list_state = 'needs-person' and verdict = 'flag'`,
  ready: sql`list_state = 'needs-person' and verdict = 'pass' and not ${IS_BLOCKED}`,
  queued: sql`list_state = 'building' and not ${IS_RUNNING}`,
  running: sql`list_state = 'building' and ${IS_RUNNING}`,
  open: isIn('needs-person', 'building', 'merging', 'not-built'),
  all: sql`1 = 1`,
};

export async function listItems(
  db: Db,
  factory: string,
  { state, limit, after, ...scope }: PageRequest & ItemSearch & { state: ListFilter },
): Promise<Page<ListedItem>> {
  const rank =
    scope.search === ''
      ? sql<number>`number`
      : sql<number>`number + case when ${matches(scope.search, 'title')} then ${sql.lit(TITLE_RANK)} else 0 end`;
  const { entries: rows, next } = await readPage(
    itemsMatching(db, factory, scope, state).select([
      ...SUMMARY_COLUMNS,
      'id',
      'listState',
      'cause',
      rank.as('rank'),
    ]),
    { column: 'rank', expression: rank, type: 'integer', direction: 'desc' },
    { limit, after },
    (row) => row,
  );
  const has = (listState: ListState): boolean => rows.some((row) => row.listState === listState);
  const claims = has('building') ? await claimsInOrder(db, factory) : [];
  // An item's first claim in that order is the one that runs, or is next to.
  const underWay = new Map(
    claims
      .toReversed()
      .map(({ item, queue, status, place, waitingFor }) => [item, { queue, status, place, waitingFor }]),
  );
  const places = has('merging') ? await queuePlaces(db, factory) : undefined;
  const causes = await causesOf(
    db,
    rows.filter(({ listState }) => listState === 'needs-person'),
  );
  const entries = rows.map((row) => ({
    ...itemSummary(row, row.listState === 'merged'),
    listState: row.listState ?? 'not-built',
    claim: row.listState === 'building' ? underWay.get(row.number) : undefined,
    cause: causes.get(row.id),
    queued: places?.get(row.number),
  }));
  return { entries, next };
}

export async function countItems(db: Db, factory: string, scope: ItemSearch): Promise<ItemCounts> {
  const counted = ListFilter.options.filter((filter) => filter !== 'open' && filter !== 'all');
  // A count for each state reads its range of an index, which is several times faster than a `group by`.
  const row = await db
    .selectNoFrom(
      counted.map((filter, at) =>
        itemsMatching(db, factory, scope, filter)
          .select((items) => items.fn.countAll().as('count'))
          .as(`count${at}`),
      ),
    )
    .executeTakeFirstOrThrow();
  const counts = Object.fromEntries(
    counted.map((filter, at) => [filter, Number(row[`count${at}`])]),
  ) as ItemCounts;
  const all = ListState.options.reduce((sum, state) => sum + counts[state], 0);
  return { ...counts, open: all - counts.merged - counts.closed, all };
}

/** The ids of the batch's items that are in one of these states. It refuses a batch that does not exist. */
export async function itemsOfBatch(
  db: Db,
  factory: string,
  batch: string,
  ...states: ListFilter[]
): Promise<string[]> {
  const all = itemsMatching(db, factory, { search: '', batch }, 'all').select('id');
  if (!(await all.limit(1).executeTakeFirst())) throw noSuchBatch(batch);
  const rows = await all
    .where((row) => row.or(states.map(conditionOf)))
    .orderBy('number')
    .execute();
  return rows.map(({ id }) => id);
}

export function noSuchBatch(batch: string): Refusal {
  return new Refusal(404, 'not_found', `There is no batch ${batch}. Check its id.`);
}

/**
 * Gives their state and their search text to the items that an older version wrote. That can also happen after the
 * migration, while control planes are upgraded one at a time.
 */
export async function repairWorkList(
  db: Db,
  transact: (write: (tx: Tx) => Promise<void>) => Promise<void>,
): Promise<void> {
  const stale = await db
    .selectFrom('items')
    .select('id')
    .where(
      sql<boolean>`coalesce(list_state, '') <> ${LIST_STATE}
        or not exists (select 1 from item_texts where item = items.id and item_texts.title is not null)`,
    )
    .execute();
  while (stale.length > 0) {
    const ids = stale.splice(0, REPAIR_BATCH).map(({ id }) => id);
    await transact(async (tx) => {
      const locked = await tx
        .updateTable('items')
        .set({ listState: null })
        .where('id', 'in', ids)
        .returning(['id', 'title', 'repository', 'body'])
        .execute();
      await storeListState(tx, ...ids);
      await storeSearchText(tx, locked);
    });
  }
}

function itemsMatching(
  db: Db,
  factory: string,
  { search, batch }: ItemSearch,
  filter: ListFilter,
): SelectQueryBuilder<Tables, 'items', object> {
  const all = db.selectFrom('items').where('factory', '=', factory).where(conditionOf(filter));
  const items = batch === undefined ? all : all.where('batch', '=', batch);
  return search === '' ? items : items.where(matches(search, 'folded'));
}

function conditionOf(filter: ListFilter): Expression<SqlBool> {
  return sql`(${filter in FILTERS ? FILTERS[filter as keyof typeof FILTERS] : isIn(filter as ListState)})`;
}
