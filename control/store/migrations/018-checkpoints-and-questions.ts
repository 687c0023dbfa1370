import { sql, type Kysely } from 'kysely';
import { addColumns } from './add-columns.ts';

/** It can run again, as after a crash part-way. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create table if not exists attachments (
    id text primary key, item text not null references items, name text not null, media_type text not null,
    bytes integer not null, author text not null, comment text, revision integer not null,
    unique (item, name))`.execute(db);
  await addColumns(db, [
    ['items', 'question', 'text'],
    ['items', 'answer', 'text'],
    ['items', 'paused', 'text'],
    ['items', 'unattended', 'integer'],
    ['claims', 'cancelled_by', 'text'],
    ['claims', 'agent', 'text'],
    ['claims', 'kept_folder', 'text'],
    ['patches', 'checkpoint', 'text'],
    ['patches', 'settled', 'integer'],
    ['sessions', 'agent', 'text'],
    ['sessions', 'continues', 'text'],
    ['sessions', 'saved_at', 'text'],
  ]);
}
