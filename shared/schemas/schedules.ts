import { z } from 'zod';

export const ScheduleName = z
  .string()
  .regex(/^\w[\w.-]{0,63}$/, 'expected 1 to 64 letters, digits, "_", "." or "-", such as nightly-update');

export const ScheduleRun = z.object({
  at: z.iso.datetime(),
  batch: z.string().optional(),
  items: z.array(z.int()),
  /** The repositories whose last item of this schedule was still open. */
  skipped: z.array(z.string()),
  /** Why it could make nothing. */
  problem: z.string().optional(),
});
export type ScheduleRun = z.infer<typeof ScheduleRun>;

export const Schedule = z.object({
  name: z.string(),
  cron: z.string(),
  timeZone: z.string(),
  title: z.string(),
  /** It has either this or `each`. */
  repository: z.string().optional(),
  each: z.string().optional(),
  autoMerge: z.boolean(),
  /** The member whose rights it runs with. */
  by: z.string(),
  /** It is `stopped` once that member has lost a right that it needs. */
  state: z.enum(['active', 'paused', 'stopped']),
  /** Why it is stopped. */
  reason: z.string().optional(),
  /** Absent unless it is active, and while Temporal does not answer. */
  nextRunAt: z.iso.datetime().optional(),
  lastRun: ScheduleRun.optional(),
  /** Its id in Temporal. */
  scheduleId: z.string(),
});
export type Schedule = z.infer<typeof Schedule>;
