import { z } from 'zod';
import { Automation, Switches } from '../schemas/automations.ts';
import type { Route } from './route.ts';

export const automationRoutes = {
  'GET /v1/automations': {
    summary: 'Read which automations are on',
    permission: 'items.write',
    reply: Switches,
  },
  'PUT /v1/automations/:name': {
    summary: 'Switch an automation on or off',
    permission: 'factory.admin',
    params: z.object({ name: Automation }),
    body: z.strictObject({ on: z.boolean() }),
    reply: Switches,
  },
} satisfies Record<string, Route>;
