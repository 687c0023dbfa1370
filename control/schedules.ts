import { ScheduleAlreadyRunning, ScheduleNotFoundError, type Client } from '@temporalio/client';
import { CONTROL_QUEUE } from '../shared/temporal/names.ts';

export interface Recurrence {
  id: string;
  everyMs: number;
  workflowType: string;
  args: unknown[];
}

const CALL_MS = 10_000;

/** Makes a Temporal Schedule, or brings its interval up to date. Temporal counts an interval in whole seconds. */
export function putSchedule(client: Client, { id, everyMs, workflowType, args }: Recurrence): Promise<void> {
  const spec = { intervals: [{ every: Math.max(1, Math.round(everyMs / 1000)) * 1000 }] };
  return client.withDeadline(Date.now() + CALL_MS, async () => {
    try {
      await client.schedule.create({
        scheduleId: id,
        spec,
        policies: { overlap: 'SKIP', catchupWindow: '10 seconds' },
        action: { type: 'startWorkflow', workflowType, workflowId: id, args, taskQueue: CONTROL_QUEUE },
      });
    } catch (error) {
      if (!(error instanceof ScheduleAlreadyRunning)) throw error;
      await client.schedule.getHandle(id).update((schedule) => ({ ...schedule, spec }));
    }
  });
}

export function deleteSchedule(client: Client, id: string): Promise<void> {
  return client.withDeadline(Date.now() + CALL_MS, async () => {
    try {
      await client.schedule.getHandle(id).delete();
    } catch (error) {
      if (!(error instanceof ScheduleNotFoundError)) throw error;
    }
  });
}
