import { adminRoutes } from './admin-routes.ts';
import { automationRoutes } from './automation-routes.ts';
import { contextRoutes } from './context-routes.ts';
import { hostRoutes } from './host-routes.ts';
import { itemRoutes } from './item-routes.ts';
import { judgeRoutes } from './judge-routes.ts';
import { linkRoutes } from './link-routes.ts';
import { loginRoutes } from './login-routes.ts';
import { notifyRoutes } from './notify-routes.ts';
import { patchRoutes } from './patch-routes.ts';
import { policyRoutes } from './policy-routes.ts';
import { pullLookupRoutes } from './pull-lookup-routes.ts';
import { repositoryRoutes } from './repository-routes.ts';
import { reviewRoutes } from './review-routes.ts';
import { runnerRoutes } from './runner-routes.ts';
import { sessionRoutes } from './session-routes.ts';
import { setupSecretsRoutes } from './setup-secrets-routes.ts';

/** The whole HTTP API. The server, its OpenAPI document and the typed client all come from this table. */
export const routes = {
  ...adminRoutes,
  ...automationRoutes,
  ...contextRoutes,
  ...hostRoutes,
  ...itemRoutes,
  ...judgeRoutes,
  ...linkRoutes,
  ...loginRoutes,
  ...notifyRoutes,
  ...patchRoutes,
  ...policyRoutes,
  ...pullLookupRoutes,
  ...repositoryRoutes,
  ...reviewRoutes,
  ...runnerRoutes,
  ...sessionRoutes,
  ...setupSecretsRoutes,
};

export type Routes = typeof routes;
export type RouteName = keyof Routes;
