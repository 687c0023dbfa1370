import type { Kysely } from 'kysely';
import { addColumns } from './add-columns.ts';

export function up(db: Kysely<unknown>): Promise<void> {
  return addColumns(db, [
    ['items', 'trace', 'text'],
    ['claims', 'trace', 'text'],
    ['stages', 'ended_at', 'text'],
  ]);
}
