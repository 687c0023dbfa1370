import type { Kysely } from 'kysely';
import { addColumns } from './add-columns.ts';

export function up(db: Kysely<unknown>): Promise<void> {
  return addColumns(db, [['items', 'host_writes', 'integer']]);
}
