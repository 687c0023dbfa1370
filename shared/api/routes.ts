import { adminRoutes } from './admin-routes.ts';
import { automationRoutes } from './automation-routes.ts';
import { batchRoutes } from './batch-routes.ts';
import { conversationRoutes } from './conversation-routes.ts';
import { hostRoutes } from './host-routes.ts';
import { itemRoutes } from './item-routes.ts';
import { mergeRoutes } from './merge-routes.ts';
import { patchRoutes } from './patch-routes.ts';
import { pullRequestRoutes } from './pull-request-routes.ts';
import { reportRoutes } from './report-routes.ts';
import { repositoryRoutes } from './repository-routes.ts';
import { reviewRoutes } from './review-routes.ts';
import { runnerRoutes } from './runner-routes.ts';
import { scheduleRoutes } from './schedule-routes.ts';
import { sessionRoutes } from './session-routes.ts';

/** The whole HTTP API. The server, its OpenAPI document and the typed client all come from this table. */
export const routes = {
  ...adminRoutes,
  ...automationRoutes,
  ...batchRoutes,
  ...conversationRoutes,
  ...hostRoutes,
  ...itemRoutes,
  ...mergeRoutes,
  ...patchRoutes,
  ...pullRequestRoutes,
  ...reportRoutes,
  ...repositoryRoutes,
  ...reviewRoutes,
  ...runnerRoutes,
  ...scheduleRoutes,
  ...sessionRoutes,
};

export type Routes = typeof routes;
export type RouteName = keyof Routes;
