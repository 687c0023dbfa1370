import { workflowInfo } from '@temporalio/workflow';
import type { ScheduleRef } from '../shared/temporal/contracts.ts';
import { control } from './control.ts';

/** One run of a schedule, started by its Temporal Schedule. Returns how many items it made. */
export function scheduled(schedule: ScheduleRef): Promise<number> {
  return control.runSchedule(schedule, workflowInfo().workflowId);
}
