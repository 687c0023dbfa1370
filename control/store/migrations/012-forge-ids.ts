import { sql, type Kysely } from 'kysely';
import { addColumns } from './add-columns.ts';

export async function up(db: Kysely<unknown>): Promise<void> {
  await addColumns(db, [
    ['repositories', 'forge_id', 'text'],
    ['repositories', 'first_url', 'text'],
  ]);
  await sql`create table if not exists member_accounts (
  member text not null references members on delete cascade, forge text not null, account text not null,
  primary key (member, forge))`.execute(db);
}
