import { sql, type Kysely } from 'kysely';
import { addColumns } from './add-columns.ts';

/** It can run again, as after a crash part-way. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create table if not exists patches (
    id text primary key, claim text not null references claims, repository text not null,
    bytes integer not null, left_out integer not null, unique (claim, repository))`.execute(db);
  await addColumns(db, [
    ['items', 'other_repositories', 'text'],
    ['factories', 'claims', 'text'],
    ['claims', 'left_out', 'text'],
  ]);
}
