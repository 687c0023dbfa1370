import type { Client } from '@temporalio/client';
import type { PeriodicTask } from '../../shared/system/repeat.ts';
import { SWEEP_WORKFLOW, WATCH_WORKFLOW } from '../../shared/temporal/names.ts';
import { millisecondsOf } from '../minutes.ts';
import { namespaceOf, type FactoryFilter } from '../namespaces.ts';
import { restoreSchedules } from '../schedules/temporal.ts';
import { transact, type Services } from '../services.ts';
import { requeueUnsentReplies } from '../store/issues.ts';
import { Poller } from './poller.ts';
import { prune } from './prune.ts';
import { sweep } from './sweep.ts';

const POLL_CHECK_MS = 1000;
const HOUR_MS = 3_600_000;

/** The recurring work for the factories of the client's namespace. The common namespace also looks after the records of all. */
export function recurringTasks(services: Services, client: Client): PeriodicTask[] {
  const { temporal, settings } = services;
  const { namespace } = client.options;
  const isServed: FactoryFilter = (factory) => namespaceOf(temporal, factory) === namespace;
  const poller = new Poller(services, isServed);
  const tasks = [
    { name: 'Polling', everyMs: POLL_CHECK_MS, run: () => poller.startDue() },
    {
      name: 'Sweeping',
      everyMs: millisecondsOf(settings.sweepMinutes),
      run: () => sweep(services, isServed),
    },
    {
      name: 'Reviewing the Schedules',
      everyMs: HOUR_MS,
      run: () => reviewSchedules(services, client, isServed),
    },
    ...(namespace === temporal.namespace
      ? [
          { name: 'Pruning', everyMs: HOUR_MS, run: () => prune(services) },
          {
            name: 'Finding unsent replies',
            everyMs: HOUR_MS,
            run: () => transact(services, requeueUnsentReplies),
          },
        ]
      : []),
  ];
  return tasks.map((task) => ({ ...task, firstAfterMs: 0 }));
}

/**
 * Makes the members' Schedules that are missing. It deletes `sweep` and `watch/<factory>/<repository>`, which earlier
 * versions made, and which would repeat these tasks.
 */
async function reviewSchedules(
  services: Services,
  { schedule }: Client,
  isServed: FactoryFilter,
): Promise<void> {
  const known = new Set<string>();
  for await (const { scheduleId, action } of schedule.list()) {
    known.add(scheduleId);
    const type = scheduleId.startsWith(`${WATCH_WORKFLOW}/`) ? WATCH_WORKFLOW : scheduleId;
    if (action?.workflowType === type && [SWEEP_WORKFLOW, WATCH_WORKFLOW].includes(type))
      await schedule.getHandle(scheduleId).delete();
  }
  await restoreSchedules(services, isServed, known);
}
