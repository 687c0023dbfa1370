import { z } from 'zod';
import { RepositoryName } from '../schemas/accounts.ts';
import { Budget, Report } from '../schemas/report.ts';
import { BYTES, type Route } from './route.ts';

const query = z.object({
  /** A span such as `24h`, `7d` or `4w`, or a date such as `2030-01-31`. */
  since: z.string().trim().max(40).default('7d'),
  repository: RepositoryName.optional(),
});

export const reportRoutes = {
  'GET /v1/report': {
    summary: 'Report what was made, merged and spent, and which checks and tests fail most',
    permission: 'items.write',
    readOnlyMembers: true,
    query,
    reply: Report,
  },
  'GET /v1/report/csv': {
    summary: "Download the report's items as CSV",
    permission: 'items.write',
    readOnlyMembers: true,
    query,
    reply: BYTES,
  },
  'GET /v1/budget': {
    summary: 'Read the daily budget, and what was spent in the last 24 hours',
    permission: 'items.write',
    readOnlyMembers: true,
    reply: Budget,
  },
  'PUT /v1/budget': {
    summary: 'Set the daily budget, past which no new agent starts',
    permission: 'factory.admin',
    body: z.strictObject({ dailyUsd: Budget.shape.dailyUsd }),
    reply: Budget,
  },
} satisfies Record<string, Route>;
