import { afterAll, describe } from 'vitest';
import { keepRecordsIn } from '../support/control-plane.ts';
import { hasPostgres, startTestPostgres } from '../support/postgres.ts';

// By themselves, these suites run on SQLite.
const SUITES = {
  keys: () => import('../control/api/authorize.test.ts'),
  bytes: () => import('../control/api/bytes.test.ts'),
  evidence: () => import('../control/api/evidence.test.ts'),
  verdicts: () => import('../control/evidence/verdict.test.ts'),
  requests: () => import('../control/api/server.test.ts'),
  claims: () => import('../control/claims/lifecycle.test.ts'),
  repositories: () => import('../control/claims/repositories.test.ts'),
  automations: () => import('../automations/records.test.ts'),
  judges: () => import('../judge/rules.test.ts'),
  logins: () => import('../pages/access.test.ts'),
  metrics: () => import('../control/api/monitoring.test.ts'),
  hosts: () => import('../fleet/hosts.test.ts'),
  sessions: () => import('../activities/host/sessions/sessions.test.ts'),
};

const postgres = hasPostgres() ? await startTestPostgres() : undefined;
if (postgres) keepRecordsIn(postgres);
afterAll(() => postgres?.stop());

for (const [name, load] of Object.entries(SUITES)) {
  describe.skipIf(!postgres)(`${name}, on PostgreSQL`, async () => {
    if (postgres) await load();
  });
}
