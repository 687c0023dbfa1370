import { sql, type Kysely } from 'kysely';
import { addColumns } from './add-columns.ts';

const CLAIMS_AT_ONCE = 1000;

const STATEMENTS = [
  `create table if not exists blockers (
    item text not null references items, blocker text not null references items, primary key (item, blocker))`,
  'create index if not exists blockers_by_blocker on blockers (blocker)',
  `create table if not exists schedules (
    factory text not null references factories, name text not null, id text not null, details text not null,
    primary key (factory, name))`,
  'create index if not exists items_by_verdict on items (factory, list_state, verdict, number)',
  'create index if not exists items_by_batch on items (factory, batch, number) where batch is not null',
  'create index if not exists items_by_schedule on items (factory, schedule, list_state) where schedule is not null',
  'create index if not exists claims_by_spending on claims (spent_at) where spent_at is not null',

  `update items set merged_at = coalesce((select max(created_at) from merges where item = items.id), nullif(read_at, ''), created_at)
    where merged_at is null
    and exists (select 1 from pull_requests where item = items.id and state = 'merged')
    and not exists (select 1 from pull_requests where item = items.id and state = 'open')`,
  // A claim's reason is all that is left of the verdict that it ended with.
  `update items set first_verdict = (
      select case when status = 'succeeded' and (reason like 'Every check passes%' or reason like 'No check applies%'
        or reason like 'The verdict is pass%') then 'pass' else 'flag' end
      from claims where item = items.id and host is not null and status in ('succeeded', 'failed')
        and coalesce(code, '') <> 'host_lost' order by ordinal limit 1)
    where first_verdict is null`,
];

/** It can run again, as after a crash part-way. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await addColumns(db, [
    ['factories', 'daily_usd', 'double precision'],
    ['items', 'priority', 'text'],
    ['items', 'label_priority', 'text'],
    ['items', 'auto_merge', 'text'],
    ['items', 'batch', 'text'],
    ['items', 'schedule', 'text'],
    ['items', 'unchanged', 'integer'],
    ['items', 'edition', 'integer'],
    ['items', 'cause', 'text'],
    ['items', 'first_verdict', 'text'],
    ['items', 'merged_at', 'text'],
    ['item_texts', 'title', 'text'],
    ['claims', 'queued_at', 'text'],
    ['claims', 'cost_usd', 'double precision'],
    ['claims', 'spent_at', 'text'],
    ['artifacts', 'outdated', 'integer'],
  ]);
  for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
  await addUpCosts(db);
}

async function addUpCosts(db: Kysely<unknown>): Promise<void> {
  for (let after: string | undefined = ''; after !== undefined;) {
    const { rows }: { rows: { id: string; spending: string }[] } = await sql<{
      id: string;
      spending: string;
    }>`
      select id, spending from claims where spending is not null and id > ${after} order by id limit ${CLAIMS_AT_ONCE}`.execute(
      db,
    );
    for (const { id, spending } of rows) {
      const { build, judge } = JSON.parse(spending) as Record<string, { usd: number } | undefined>;
      const usd = (build?.usd ?? 0) + (judge?.usd ?? 0);
      await sql`update claims set cost_usd = ${usd}, spent_at = coalesce(ended_at, created_at) where id = ${id}`.execute(
        db,
      );
    }
    after = rows.at(-1)?.id;
  }
}
