import { z } from 'zod';
import { RepositoryName } from '../schemas/accounts.ts';
import { PolicyOutline } from '../schemas/policy-outline.ts';
import type { Route } from './route.ts';
import { runnerRoutes } from './runner-routes.ts';

const { permission, params } = runnerRoutes['GET /v1/claims/:claim'];

export const policyRoutes = {
  'GET /v1/repositories/:name/policy': {
    summary: 'Read the checks that govern the items of a repository',
    permission: 'items.write',
    params: z.object({ name: RepositoryName }),
    reply: PolicyOutline,
  },
  'GET /v1/claims/:claim/policy': {
    summary: "Read the checks at the claim's governing commit",
    permission,
    params,
    reply: PolicyOutline,
  },
} satisfies Record<string, Route>;
