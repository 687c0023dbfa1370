import { sql, type Kysely } from 'kysely';
import { addColumns } from './add-columns.ts';

/** It can run again, as after a crash part-way. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await addColumns(db, [
    ['claims', 'end_heads', 'text'],
    ['claims', 'unfinished', 'integer'],
    ['claims', 'acceptance', 'text'],
    ['artifacts', 'claim', 'text'],
  ]);
  // The list shows stored verdicts, and an item with no pull request cannot pass.
  await sql`update items set verdict = case
      when exists (select 1 from claims where item = items.id and ended_at is null) then 'waiting'
      when exists (select 1 from claims where item = items.id and (host is not null or status <> 'cancelled')) then 'flag'
      else 'waiting' end
    where verdict = 'pass'
      and not exists (select 1 from pull_requests where item = items.id and state <> 'closed')`.execute(db);
}
