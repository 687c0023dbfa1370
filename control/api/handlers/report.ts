import type { reportRoutes } from '../../../shared/api/report-routes.ts';
import { wakeHeldItems } from '../../claims/holds.ts';
import { reportCsv } from '../../report/csv.ts';
import { readReport } from '../../report/figures.ts';
import { readScope } from '../../report/period.ts';
import { readBudget, saveBudget } from '../../store/budget.ts';
import type { Handlers } from '../handler.ts';

export const reportHandlers: Handlers<keyof typeof reportRoutes> = {
  'GET /v1/report': async ({ services: { db }, factory, query }) =>
    readReport(db, await readScope(db, factory, query)),

  'GET /v1/report/csv': async ({ services: { db }, factory, query }) =>
    reportCsv(db, await readScope(db, factory, query)),

  'GET /v1/budget': ({ services, factory }) => readBudget(services.db, factory),

  'PUT /v1/budget':
    ({ factory, body }) =>
    async (tx) => {
      await saveBudget(tx, factory, body.dailyUsd);
      await wakeHeldItems(tx, factory);
      return readBudget(tx, factory);
    },
};
