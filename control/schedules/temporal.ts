/** The Temporal Schedule behind each of ours. */
import {
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  type Client,
  type ScheduleHandle,
} from '@temporalio/client';
import { messageOf, Refusal } from '../../shared/errors.ts';
import type { ScheduleRef } from '../../shared/temporal/contracts.ts';
import { CONTROL_QUEUE, SCHEDULE_WORKFLOW } from '../../shared/temporal/names.ts';
import { clientOf, type FactoryFilter } from '../namespaces.ts';
import type { Services } from '../services.ts';
import { allSchedules, type StoredSchedule } from '../store/schedules.ts';

const CALL_MS = 5000;

export interface Timing {
  isPaused: boolean;
  nextRunAt: string | undefined;
}

/** Temporal is the judge of a cron line and of a time zone. */
export async function createInTemporal(services: Services, schedule: StoredSchedule): Promise<void> {
  const { factory, name, id, cron, timeZone, isPaused } = schedule;
  const ref: ScheduleRef = { factory, name, id };
  await call(services, schedule, (_handle, client) =>
    client.schedule
      .create({
        scheduleId: id,
        spec: { cronExpressions: [cron], timezone: timeZone },
        action: {
          type: 'startWorkflow',
          workflowType: SCHEDULE_WORKFLOW,
          workflowId: id,
          taskQueue: CONTROL_QUEUE,
          args: [ref],
        },
        // A run that fell into an outage is made up for, unless it is older than this.
        policies: { catchupWindow: '1 day' },
        state: { paused: isPaused },
      })
      .catch((error: unknown) => {
        if (error instanceof ScheduleAlreadyRunning) return;
        // Over a worker's connection, the SDK reports a bad spec only as the error's cause.
        const why = /^Invalid schedule spec: (.*)/.exec(messageOf((error as Error).cause))?.[1];
        throw why === undefined ? error : badTiming(schedule, why);
      }),
  );
}

export function badTiming({ cron, timeZone }: StoredSchedule, why: string): Refusal {
  return new Refusal(
    400,
    'bad_cron',
    `The cron line "${cron}" in the time zone "${timeZone}" cannot be used: ${why}. Give one such as "0 3 * * 1-5", in a zone such as Europe/Paris.`,
  );
}

export function readTiming(services: Services, schedule: StoredSchedule): Promise<Timing> {
  return call(services, schedule, async (handle) => {
    const { state, info } = await handle.describe();
    return { isPaused: state.paused, nextRunAt: info.nextActionTimes[0]?.toISOString() };
  });
}

/** `note` is for an operator in the Temporal UI. */
export async function setPaused(
  services: Services,
  schedule: StoredSchedule,
  isPaused: boolean,
  note: string,
): Promise<void> {
  await createInTemporal(services, schedule);
  await call(services, schedule, (handle) => (isPaused ? handle.pause(note) : handle.unpause(note)));
}

export function deleteInTemporal(
  services: Services,
  schedule: Pick<StoredSchedule, 'factory' | 'id'>,
): Promise<void> {
  return call(services, schedule, (handle) =>
    handle.delete().catch((error: unknown) => {
      if (!(error instanceof ScheduleNotFoundError)) throw error;
    }),
  );
}

/** Makes those that Temporal lacks, as when the records have moved to another one. */
export async function restoreSchedules(
  services: Services,
  isServed: FactoryFilter,
  known: Set<string>,
): Promise<void> {
  for (const schedule of await allSchedules(services.db))
    if (isServed(schedule.factory) && !known.has(schedule.id)) await createInTemporal(services, schedule);
}

async function call<Result>(
  { temporal }: Services,
  { factory, id }: Pick<StoredSchedule, 'factory' | 'id'>,
  use: (handle: ScheduleHandle, client: Client) => Promise<Result>,
): Promise<Result> {
  const client = clientOf(temporal, factory);
  try {
    return await client.withDeadline(Date.now() + CALL_MS, () => use(client.schedule.getHandle(id), client));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Refusal(
      503,
      'temporal_away',
      `Temporal keeps the schedules, and did not answer (${messageOf(error)}). Try again.`,
    );
  }
}
