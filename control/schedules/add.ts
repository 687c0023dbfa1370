import type { z } from 'zod';
import type { scheduleRoutes } from '../../shared/api/schedule-routes.ts';
import { Refusal } from '../../shared/errors.ts';
import { MAX_SCHEDULES } from '../../shared/limits.ts';
import { scheduleId } from '../../shared/temporal/names.ts';
import { refuseOverrides, repositoriesMatching } from '../backlog/create.ts';
import { draftItem } from '../items/draft.ts';
import type { Services } from '../services.ts';
import { findBlockers } from '../store/blockers.ts';
import type { Db } from '../store/database.ts';
import type { Authority } from '../store/members.ts';
import { allSchedules, type StoredSchedule } from '../store/schedules.ts';
import { newId } from '../store/values.ts';
import { badTiming, createInTemporal, deleteInTemporal, readTiming, type Timing } from './temporal.ts';

type Request = z.infer<(typeof scheduleRoutes)['POST /v1/schedules']['body']>;

/** Refuses now what would make each run fail. */
export async function draftSchedule(
  services: Services,
  factory: string,
  request: Request,
  maker: Authority,
): Promise<StoredSchedule> {
  const { name, cron, timeZone } = request;
  const order = { ...(await orderOf(services, factory, request)), build: true };
  refuseOverrides(services, order);
  await findBlockers(services.db, factory, order.after);
  const schedule = {
    factory,
    name,
    id: scheduleId(factory, name, newId()),
    cron,
    timeZone,
    order,
    maker,
    isPaused: false,
  };
  await requireRoom(services.db, schedule);
  return schedule;
}

/** Until the schedule is stored, Temporal's makes nothing, and deletes itself when it is due. */
export async function startTiming(services: Services, schedule: StoredSchedule): Promise<Timing> {
  await createInTemporal(services, schedule);
  const timing = await readTiming(services, schedule);
  if (timing.nextRunAt !== undefined) return timing;
  await deleteInTemporal(services, schedule);
  throw badTiming(schedule, 'it names no time that will come');
}

export async function requireRoom(db: Db, { factory, name }: StoredSchedule): Promise<void> {
  const all = await allSchedules(db, factory);
  if (all.some((one) => one.name === name))
    throw new Refusal(
      409,
      'schedule_exists',
      `There is a schedule ${name} already. Remove it, or choose another name.`,
    );
  if (all.length >= MAX_SCHEDULES)
    throw new Refusal(
      409,
      'too_many_schedules',
      `A factory has at most ${MAX_SCHEDULES} schedules. Remove one.`,
    );
}

async function orderOf(
  services: Services,
  factory: string,
  { item, batch }: Request,
): Promise<StoredSchedule['order']> {
  if (batch && !item) return repositoriesMatching(services.db, factory, batch.each).then(() => batch);
  if (!item || batch)
    throw new Refusal(400, 'bad_request', 'A schedule makes either an item or a batch. Give one of them.');
  // An issue's text is taken once, so that whoever can edit the issue cannot direct later runs.
  const { issue: _issue, ...draft } = await draftItem(services, factory, item);
  return draft;
}
