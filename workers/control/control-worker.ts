import { ApplicationFailure } from '@temporalio/common';
import { Worker, type NativeConnection } from '@temporalio/worker';
import { attempt } from '../../activities/attempt.ts';
import { slotsPerFactory } from '../../activities/factory-slots.ts';
import { createControlActivities } from '../../activities/control.ts';
import { traced } from '../../activities/traced.ts';
import type { ControlPlane } from '../../control/control-plane.ts';
import { namespaceOf } from '../../control/namespaces.ts';
import { packageFile } from '../../shared/system/package-files.ts';
import type { ClaimRef } from '../../shared/temporal/contracts.ts';
import { CONTROL_QUEUE } from '../../shared/temporal/names.ts';

/** A factory whose forge hangs could otherwise hold every slot. */
const SLOTS_PER_FACTORY = 100;
const SLOTS = 10 * SLOTS_PER_FACTORY;
/**
 * The SDK cuts workflow code off after 5 s by the clock, and Node then aborts. So a process that is paused in that code,
 * as by a VM's snapshot or Ctrl-Z, would die as it wakes. The SDK takes this option, but does not declare it.
 */
const OUTLAST_PAUSES = { isolateExecutionTimeout: '1 hour' };

/** The worker that runs every workflow, and the control plane's activities. */
export function createControlWorker(
  plane: ControlPlane,
  connection: NativeConnection,
  namespace: string,
): Promise<Worker> {
  const activities = Object.entries(createControlActivities(plane)) as [
    string,
    (...args: unknown[]) => Promise<unknown>,
  ][];
  /** Anyone with access to a namespace can start any workflow in it, so activities refuse the factories of other namespaces. */
  const checkFactory = (factory: string | undefined): void => {
    if (factory === undefined || namespaceOf(plane.services.temporal, factory) === namespace) return;
    throw ApplicationFailure.nonRetryable('That factory belongs to another namespace.');
  };
  const inSlot = slotsPerFactory(SLOTS_PER_FACTORY);
  return Worker.create({
    connection,
    namespace,
    taskQueue: CONTROL_QUEUE,
    workflowBundle: { codePath: packageFile('dist', 'workflows.js') },
    activities: Object.fromEntries(
      activities.map(([name, activity]) => [
        name,
        (...args: unknown[]) => {
          const ref = args[0] as Partial<ClaimRef> | undefined;
          const factory = ref?.factory;
          checkFactory(factory);
          return attempt(() =>
            inSlot(factory ?? '', () => traced(plane.services.db, name, ref, () => activity(...args))),
          );
        },
      ]),
    ),
    maxConcurrentActivityTaskExecutions: SLOTS,
    // Each takes 300 kB, and most wait for an agent. One that is dropped replays its short history.
    maxCachedWorkflows: 100,
    // After a crash, this is how long a workflow waits for the dead worker before another takes it.
    stickyQueueScheduleToStartTimeout: '2 seconds',
    shutdownGraceTime: '2 seconds',
    ...OUTLAST_PAUSES,
  });
}
