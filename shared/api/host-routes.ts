import { z } from 'zod';
import { Name } from '../schemas/accounts.ts';
import { CheckIn, Host } from '../schemas/hosts.ts';
import { Done, pageOf, PageQuery, type Route } from './route.ts';

export const hostRoutes = {
  'POST /v1/hosts/check-in': {
    keepsNoReply: true,
    summary: 'Report that a runner is alive, and learn where it gets work',
    permission: 'claims.run',
    body: CheckIn,
    reply: z.object({
      factoryQueue: z.string(),
      hostQueue: z.string(),
      temporal: z.object({
        address: z.string(),
        namespace: z.string(),
        /** Present for an outside Temporal, to which a host's own Temporal settings apply. Absent for the embedded one. */
        outside: z.object({ tls: z.boolean() }).optional(),
      }),
      /** The least protocol number that gets work. */
      protocol: z.int(),
    }),
  },
  'GET /v1/hosts': {
    summary: 'List the runners that have checked in',
    permission: 'hosts.read',
    query: PageQuery,
    reply: pageOf(Host),
  },
  'DELETE /v1/hosts/:name': {
    summary: 'Forget a runner, which frees its name for another host key',
    permission: 'factory.admin',
    params: z.object({ name: Name }),
    reply: Done,
  },
} satisfies Record<string, Route>;
