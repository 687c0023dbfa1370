import { sql, type Kysely } from 'kysely';

const COLUMNS = [
  { table: 'items', column: 'other_repositories' },
  { table: 'factories', column: 'claims' },
  { table: 'claims', column: 'left_out' },
];

/** It can run again, as after a crash part-way. */
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`create table if not exists patches (
    id text primary key, claim text not null references claims, repository text not null,
    bytes integer not null, left_out integer not null, unique (claim, repository))`.execute(db);
  const tables = await db.introspection.getTables();
  for (const { table, column } of COLUMNS) {
    const isThere = tables.some(
      (one) => one.name === table && one.columns.some(({ name }) => name === column),
    );
    if (!isThere) await db.schema.alterTable(table).addColumn(column, 'text').execute();
  }
}
