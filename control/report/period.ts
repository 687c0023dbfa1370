import { Refusal } from '../../shared/errors.ts';
import type { Db } from '../store/database.ts';
import { readRepository } from '../store/repositories.ts';
import { rowsIn } from '../store/rows.ts';
import type { Time } from '../store/tables.ts';
import { now } from '../store/values.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const UNITS: Record<string, number> = { h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };
/** Days before the factory's first item are left out, but for those among this many. */
const ALWAYS_SHOWN_DAYS = 31;

/** What a report is about. */
export interface Scope {
  factory: string;
  repository?: string | undefined;
  since: Time;
}

export async function readScope(
  db: Db,
  factory: string,
  query: { since: string; repository?: string | undefined },
): Promise<Scope> {
  const since = startOf(query.since);
  if (query.repository === undefined) return { factory, since };
  // An unlinked repository keeps its items.
  const item = await rowsIn(db, 'items', { factory, repository: query.repository })
    .select('repository')
    .limit(1)
    .executeTakeFirst();
  return {
    factory,
    since,
    repository: item?.repository ?? (await readRepository(db, factory, query.repository)).name,
  };
}

/** Each date of the period, in UTC. */
export async function daysOf(db: Db, { factory, since }: Scope): Promise<string[]> {
  const { first } = await rowsIn(db, 'items', { factory })
    .select((row) => row.fn.min<Time | null>('createdAt').as('first'))
    .executeTakeFirstOrThrow();
  const earliest = Math.min(Date.parse(first ?? now()), Date.now() - ALWAYS_SHOWN_DAYS * DAY_MS);
  const [start, end] = [Math.max(Date.parse(since), earliest), Date.now()].map((ms) =>
    Math.floor(ms / DAY_MS),
  ) as [number, number];
  return Array.from({ length: end - start + 1 }, (_, at) =>
    new Date((start + at) * DAY_MS).toISOString().slice(0, 10),
  );
}

function startOf(since: string): Time {
  const [, count, unit = ''] = /^([1-9]\d{0,3}) ?([hdw])$/i.exec(since) ?? [];
  if (count) return now(-Number(count) * (UNITS[unit.toLowerCase()] ?? 0));
  const date = /^\d{4}-\d\d-\d\d$/.test(since) ? new Date(since).toJSON() : null;
  if (date?.startsWith(since) && date <= now()) return date;
  throw new Refusal(
    400,
    'bad_request',
    `"${since}" is no period. Give a span such as 24h, 7d or 4w, or a past date as YYYY-MM-DD.`,
  );
}
