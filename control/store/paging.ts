import { sql, type Expression, type SelectQueryBuilder } from 'kysely';
import { Refusal } from '../../shared/errors.ts';
import type { Tables } from './tables.ts';

export interface Page<Entry> {
  entries: Entry[];
  next?: string | undefined;
}

export interface PageRequest {
  limit: number;
  after?: string | undefined;
}

/** The column that a list is ordered by. It is unique within the list, and indexed. */
interface PageKey<Column> {
  column: Column;
  /** For a column that the query computes. */
  expression?: Expression<unknown>;
  type: 'text' | 'integer';
  direction?: 'desc';
}

export async function readPage<Table extends keyof Tables, Row, Entry>(
  query: SelectQueryBuilder<Tables, Table, Row>,
  { column, expression = sql.ref(column), type, direction }: PageKey<string & keyof Row>,
  { limit, after }: PageRequest,
  view: (row: Row) => Entry,
): Promise<Page<Entry>> {
  const bound = after !== undefined && type === 'integer' ? integerOf(after) : after;
  const rest = bound === undefined ? query : query.where(expression, direction ? '<' : '>', bound);
  const rows = await rest
    .orderBy(expression, direction ?? 'asc')
    .limit(limit + 1)
    .execute();
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { entries: rows.slice(0, limit).map(view), next: last && String(last[column]) };
}

function integerOf(after: string): number {
  if (/^1?\d{1,9}$/.test(after)) return Number(after);
  throw new Refusal(
    400,
    'bad_request',
    'The place in the list, "after", is not one that a page gave. Start at the first page.',
  );
}
