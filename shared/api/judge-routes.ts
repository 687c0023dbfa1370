import { z } from 'zod';
import { GroupReport } from '../schemas/judge.ts';
import { Done, type Route } from './route.ts';
import { ClaimParams } from './runner-routes.ts';

export const judgeRoutes = {
  'POST /v1/claims/:claim/judges/:name/groups': {
    summary: 'Report one run of a planned judge',
    permission: 'claims.run',
    params: ClaimParams.extend({ name: z.string().max(64) }),
    body: GroupReport,
    reply: Done,
  },
} satisfies Record<string, Route>;
