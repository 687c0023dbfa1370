import { text } from 'node:stream/consumers';
import { CHECKS_CHANGED } from '../../shared/evidence/acceptance.ts';
import { BUILD_OUTCOME } from '../../shared/evidence/build-outcome.ts';
import type { Backlog } from '../../shared/schemas/amends.ts';
import { assess } from '../evidence/assess.ts';
import type { Services } from '../services.ts';
import { newestLog } from '../store/logs.ts';
import { requestsOfClaim } from '../store/requests.ts';
import type { ClaimRow } from '../store/tables.ts';

const MAX_ITEMS = 50;
const LOG_END_BYTES = 4000;

export async function readBacklog(services: Services, claim: ClaimRow): Promise<Backlog> {
  const { db } = services;
  const { records, evidence } = await assess(services, claim.item);
  const failing = evidence.rows.filter(
    ({ id, state }) => state === 'fail' && !['policy:error', BUILD_OUTCOME, CHECKS_CHANGED].includes(id),
  );
  return {
    requests: await requestsOfClaim(db, claim.item, claim.id),
    failedChecks: await Promise.all(
      failing.map(async ({ id, text: sentence, reason, items = [], log }) => ({
        id,
        text: sentence,
        reason,
        items: items
          .flatMap(({ result, fingerprint: _own, ...item }) => (result === 'fail' ? { ...item, result } : []))
          .slice(0, MAX_ITEMS),
        moreItems: Math.max(0, items.filter(({ result }) => result === 'fail').length - MAX_ITEMS),
        logEnd: log && /^(checks\/|tests\.)/.test(log) ? await logEnd(services, claim.item, log) : undefined,
      })),
    ),
    conflicts: records.heads.flatMap(({ repository, conflicts }) => {
      const pull = records.pulls.find((one) => one.repository === repository && one.state === 'open');
      return pull && conflicts
        ? { repository, into: pull.base, paths: JSON.parse(conflicts) as string[] }
        : [];
    }),
  };
}

async function logEnd({ db, blobs }: Services, item: string, name: string): Promise<string | undefined> {
  const log = await newestLog(db, item, name);
  if (!log) return undefined;
  const end = await blobs.size(log.id);
  return text(blobs.read(log.id, { start: Math.max(0, end - LOG_END_BYTES), end }));
}
