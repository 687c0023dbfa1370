import { afterAll, describe } from 'vitest';
import { keepRecordsIn } from '../../support/control-plane.ts';
import { hasPostgres, startTestPostgres } from '../../support/postgres.ts';

// By themselves, these suites run on SQLite. One that sends no statement of its own need not be here.
const SUITES = {
  keys: () => import('../api/authorize.test.ts'),
  bytes: () => import('../uploads/bytes.test.ts'),
  blobs: () => import('../uploads/blobs.test.ts'),
  evidence: () => import('../api/evidence.test.ts'),
  'earlier acceptances': () => import('./old-acceptances.test.ts'),
  'an earlier outbox': () => import('./old-outbox.test.ts'),
  'earlier waiting claims': () => import('./old-waiting-claims.test.ts'),
  requests: () => import('../api/server.test.ts'),
  claims: () => import('../claims/lifecycle.test.ts'),
  candidates: () => import('../claims/candidate.test.ts'),
  repositories: () => import('../claims/repositories.test.ts'),
  automations: () => import('../automations/records.test.ts'),
  checkpoints: () => import('../checkpoints/checkpoints.test.ts'),
  conversations: () => import('../conversation/conversation.test.ts'),
  judges: () => import('../stages/judge/rules.test.ts'),
  diffs: () => import('../review/diff.test.ts'),
  merges: () => import('../review/merge.test.ts'),
  'the merge queue': () => import('../merges/queue.test.ts'),
  logins: () => import('../pages/access.test.ts'),
  metrics: () => import('../api/monitoring.test.ts'),
  hosts: () => import('./hosts.test.ts'),
  'the work list': () => import('./work-list.test.ts'),
  edits: () => import('../backlog/edit.test.ts'),
  turns: () => import('../backlog/turns.test.ts'),
  batches: () => import('../backlog/batches.test.ts'),
  'causes and searches': () => import('../backlog/list.test.ts'),
  schedules: () => import('../schedules/schedules.test.ts'),
  reports: () => import('../report/report.test.ts'),
  notifications: () => import('../notifications/changes.test.ts'),
  retention: () => import('./retention.test.ts'),
  sessions: () => import('../../supervisor/sessions/sessions.test.ts'),
};

const postgres = hasPostgres() ? await startTestPostgres() : undefined;
if (postgres) keepRecordsIn(postgres);
afterAll(() => postgres?.stop());

for (const [name, load] of Object.entries(SUITES)) {
  describe.skipIf(!postgres)(`${name}, on PostgreSQL`, async () => {
    if (postgres) await load();
  });
}
