import { z } from 'zod';
import { BatchOrder, ItemOrder } from '../schemas/item-order.ts';
import { Schedule, ScheduleName, ScheduleRun } from '../schemas/schedules.ts';
import { Done, type Route } from './route.ts';

const params = z.object({ name: ScheduleName });

export const scheduleRoutes = {
  'POST /v1/schedules': {
    summary: "Make a schedule, which makes and builds an item or a batch with the calling member's rights",
    permission: 'items.write',
    body: z.strictObject({
      name: ScheduleName,
      cron: z.string().trim().min(1).max(200),
      timeZone: z.string().trim().min(1).max(100).default('UTC'),
      /** It has either this or `batch`. Each is built, whatever its `build` says. */
      item: ItemOrder.optional(),
      batch: BatchOrder.optional(),
    }),
    reply: Schedule,
  },
  'GET /v1/schedules': {
    summary: 'List the schedules',
    permission: 'items.write',
    readOnlyMembers: true,
    reply: z.object({ entries: z.array(Schedule) }),
  },
  'POST /v1/schedules/:name/runs': {
    summary: 'Run a schedule now',
    permission: 'items.write',
    params,
    reply: ScheduleRun,
  },
  'POST /v1/schedules/:name/pause': {
    summary: 'Pause a schedule. The items that it has made go on',
    permission: 'items.write',
    params,
    reply: Schedule,
  },
  'POST /v1/schedules/:name/resume': {
    summary: "Resume a schedule. One that has stopped goes on with the calling member's rights",
    permission: 'items.write',
    params,
    reply: Schedule,
  },
  'DELETE /v1/schedules/:name': {
    summary: 'Remove a schedule. The items that it has made stay',
    permission: 'items.write',
    params,
    reply: Done,
  },
} satisfies Record<string, Route>;
