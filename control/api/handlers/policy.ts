import type { policyRoutes } from '../../../shared/api/policy-routes.ts';
import { outlinePolicy } from '../../evidence/policy-outline.ts';
import type { Handlers } from '../handler.ts';

export const policyHandlers: Handlers<keyof typeof policyRoutes> = {
  'GET /v1/repositories/:name/policy': ({ services, factory, params }) =>
    outlinePolicy(services, { factory, repository: params.name }),

  'GET /v1/claims/:claim/policy': ({ services, item, claim }) =>
    outlinePolicy(services, item, claim.governingCommit ?? undefined),
};
