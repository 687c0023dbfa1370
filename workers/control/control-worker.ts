import { ScheduleAlreadyRunning, type Client } from '@temporalio/client';
import { Worker, type NativeConnection } from '@temporalio/worker';
import { attempt } from '../../activities/attempt.ts';
import { createControlActivities } from '../../activities/control/index.ts';
import type { ControlPlane } from '../../control/control-plane.ts';
import { packageFile } from '../../shared/system/package-files.ts';
import { CONTROL_QUEUE, SWEEP_WORKFLOW } from '../../shared/temporal/names.ts';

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
  return Worker.create({
    connection,
    namespace,
    taskQueue: CONTROL_QUEUE,
    workflowBundle: { codePath: packageFile('dist', 'workflows.js') },
    activities: Object.fromEntries(
      activities.map(([name, activity]) => [name, (...args: unknown[]) => attempt(() => activity(...args))]),
    ),
    // After a crash, this is how long a workflow waits for the dead worker before another takes it.
    stickyQueueScheduleToStartTimeout: '2 seconds',
    shutdownGraceTime: '2 seconds',
  });
}

/** Makes the Schedule that releases abandoned claims, or brings its interval up to date. */
export async function scheduleSweep(client: Client, minutes: number): Promise<void> {
  const spec = { intervals: [{ every: Math.max(1, Math.round(minutes * 60)) * 1000 }] };
  try {
    await client.schedule.create({
      scheduleId: SWEEP_WORKFLOW,
      spec,
      policies: { overlap: 'SKIP', catchupWindow: '1 minute' },
      action: {
        type: 'startWorkflow',
        workflowType: SWEEP_WORKFLOW,
        workflowId: SWEEP_WORKFLOW,
        taskQueue: CONTROL_QUEUE,
      },
    });
  } catch (error) {
    if (!(error instanceof ScheduleAlreadyRunning)) throw error;
    await client.schedule.getHandle(SWEEP_WORKFLOW).update((schedule) => ({ ...schedule, spec }));
  }
}
