import { Refusal } from '../../shared/errors.ts';
import type { BatchOrder, CommonOrder } from '../../shared/schemas/item-order.ts';
import type { ScheduleRun } from '../../shared/schemas/schedules.ts';
import type { Db, Tx } from './database.ts';
import type { NewItem } from './new-items.ts';
import type { Authority } from './members.ts';
import { deleteRows, findRow, rowsIn, upsert } from './rows.ts';
import type { Tables } from './tables.ts';

/** Temporal keeps the times. This is what each run makes, and enough to make Temporal's Schedule again. */
export interface StoredSchedule {
  factory: string;
  name: string;
  /** Its id in Temporal. */
  id: string;
  cron: string;
  timeZone: string;
  order: BatchOrder | (CommonOrder & Pick<NewItem, 'repository' | 'alone' | 'also'>);
  maker: Authority;
  isPaused: boolean;

  lastRun?: ScheduleRun;
  /** That of the last run that Temporal started, whose activity may be tried again. */
  lastWorkflowId?: string | undefined;
}

export async function findSchedule(
  db: Db,
  factory: string,
  name: string,
): Promise<StoredSchedule | undefined> {
  const row = await findRow(db, 'schedules', { factory, name });
  return row && parse(row);
}

export async function readSchedule(db: Db, factory: string, name: string): Promise<StoredSchedule> {
  const schedule = await findSchedule(db, factory, name);
  if (schedule) return schedule;
  throw new Refusal(
    404,
    'not_found',
    `There is no schedule ${name}. "outerlayer schedule list" shows their names.`,
  );
}

/** Of every factory, unless one is given. */
export async function allSchedules(db: Db, factory?: string): Promise<StoredSchedule[]> {
  const all = db.selectFrom('schedules').selectAll().orderBy('name');
  return (await (factory === undefined ? all : all.where('factory', '=', factory)).execute()).map(parse);
}

/** The factory must be locked. */
export function saveSchedule(tx: Tx, { factory, name, id, ...details }: StoredSchedule): Promise<void> {
  return upsert(tx, 'schedules', ['factory', 'name'], {
    factory,
    name,
    id,
    details: JSON.stringify(details),
  });
}

export async function removeSchedule(tx: Tx, { factory, name, id }: StoredSchedule): Promise<void> {
  await deleteRows(tx, 'schedules', { factory, name, id });
}

/** The repositories that have an item of this schedule which is neither merged nor closed. */
export async function repositoriesStillOpen(db: Db, { factory, name }: StoredSchedule): Promise<Set<string>> {
  const rows = await rowsIn(db, 'items', { factory, schedule: name })
    .select('repository')
    .where('listState', 'not in', ['merged', 'closed'])
    .execute();
  return new Set(rows.map(({ repository }) => repository));
}

function parse({ details, ...columns }: Tables['schedules']): StoredSchedule {
  return { ...(JSON.parse(details) as StoredSchedule), ...columns };
}
