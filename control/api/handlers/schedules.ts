import pMap from 'p-map';
import type { scheduleRoutes } from '../../../shared/api/schedule-routes.ts';
import type { Schedule } from '../../../shared/schemas/schedules.ts';
import { authorityOf, nameOf, requirePermissions } from '../../accounts/identity.ts';
import { permissionsFor } from '../../backlog/create.ts';
import { draftSchedule, requireRoom, startTiming } from '../../schedules/add.ts';
import { prepareRun, whyStopped } from '../../schedules/run.ts';
import { deleteInTemporal, readTiming, setPaused, type Timing } from '../../schedules/temporal.ts';
import type { Db } from '../../store/database.ts';
import {
  allSchedules,
  readSchedule,
  removeSchedule,
  saveSchedule,
  type StoredSchedule,
} from '../../store/schedules.ts';
import type { Handlers } from '../handler.ts';

const READS_AT_ONCE = 50;

export const scheduleHandlers: Handlers<keyof typeof scheduleRoutes> = {
  'POST /v1/schedules': async ({ services, key, factory, body }) => {
    const schedule = await draftSchedule(services, factory, body, authorityOf(key));
    requirePermissions(key, permissionsFor(schedule.order));
    const timing = await startTiming(services, schedule);
    return async (tx) => {
      await requireRoom(tx, schedule);
      await saveSchedule(tx, schedule);
      return scheduleView(tx, schedule, timing);
    };
  },

  'GET /v1/schedules': async ({ services, factory }) => ({
    entries: await pMap(
      await allSchedules(services.db, factory),
      async (schedule) =>
        scheduleView(services.db, schedule, await readTiming(services, schedule).catch(() => undefined)),
      { concurrency: READS_AT_ONCE },
    ),
  }),

  'POST /v1/schedules/:name/runs': async ({ services, key, factory, params }) => {
    const schedule = await readSchedule(services.db, factory, params.name);
    requirePermissions(key, permissionsFor(schedule.order));
    const run = await prepareRun(services, schedule);
    return (tx) => run(tx);
  },

  'POST /v1/schedules/:name/pause': async ({ services, key, factory, params: { name } }) => {
    await setPaused(
      services,
      await readSchedule(services.db, factory, name),
      true,
      `Paused by ${nameOf(key)}`,
    );
    return async (tx) => {
      const schedule = { ...(await readSchedule(tx, factory, name)), isPaused: true };
      await saveSchedule(tx, schedule);
      return scheduleView(tx, schedule);
    };
  },

  'POST /v1/schedules/:name/resume': async ({ services, key, factory, params: { name } }) => {
    const known = await readSchedule(services.db, factory, name);
    requirePermissions(key, permissionsFor(known.order));
    await setPaused(services, known, false, `Resumed by ${nameOf(key)}`);
    const timing = await readTiming(services, known);
    return async (tx) => {
      const stored = await readSchedule(tx, factory, name);
      const maker = (await whyStopped(tx, stored)) ? authorityOf(key) : stored.maker;
      const schedule = { ...stored, maker, isPaused: false };
      await saveSchedule(tx, schedule);
      return scheduleView(tx, schedule, timing);
    };
  },

  'DELETE /v1/schedules/:name': async ({ services, factory, params }) => {
    const schedule = await readSchedule(services.db, factory, params.name);
    // If Temporal is away, its Schedule deletes itself when it is next due.
    await deleteInTemporal(services, schedule).catch(() => undefined);
    return (tx) => removeSchedule(tx, schedule);
  },
};

/** An operator can pause it in Temporal too, so what Temporal says comes first. */
async function scheduleView(db: Db, schedule: StoredSchedule, timing?: Timing): Promise<Schedule> {
  const { name, id, cron, timeZone, order, maker, lastRun } = schedule;
  const reason = await whyStopped(db, schedule);
  const state = reason ? 'stopped' : (timing ?? schedule).isPaused ? 'paused' : 'active';
  return {
    name,
    cron,
    timeZone,
    title: order.title,
    ...('each' in order ? { each: order.each } : { repository: order.repository }),
    autoMerge: order.autoMerge,
    by: maker.by,
    state,
    reason,
    nextRunAt: state === 'active' ? timing?.nextRunAt : undefined,
    lastRun,
    scheduleId: id,
  };
}
