import type { ColumnDataType, Kysely } from 'kysely';

export type Column = [table: string, name: string, type: ColumnDataType];

/** Skips those that are there, so that a migration can run again after a crash part-way. */
export async function addColumns(db: Kysely<unknown>, columns: Column[]): Promise<void> {
  const tables = await db.introspection.getTables();
  for (const [table, column, type] of columns) {
    const isThere = tables.some(
      (one) => one.name === table && one.columns.some(({ name }) => name === column),
    );
    if (!isThere) await db.schema.alterTable(table).addColumn(column, type).execute();
  }
}
