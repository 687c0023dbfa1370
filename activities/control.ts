import { cancellationSignal } from '@temporalio/activity';
import { storeRequests } from '../control/automations/requests.ts';
import { advanceItem } from '../control/claims/advance.ts';
import { cancelItem } from '../control/claims/cancel-item.ts';
import { fixHeads } from '../control/claims/fix-heads.ts';
import { release } from '../control/claims/release.ts';
import { startClaim } from '../control/claims/start.ts';
import type { ControlPlane } from '../control/control-plane.ts';
import { publishEvidence } from '../control/evidence/publish.ts';
import { emptyQueue } from '../control/merges/leave.ts';
import { landItem } from '../control/merges/land.ts';
import { lineUpQueue } from '../control/merges/line-up.ts';
import { concludeJudge } from '../control/stages/judge/conclude.ts';
import { sendReply } from '../control/issues/replies.ts';
import { sweep } from '../control/polling/sweep.ts';
import { watchForge } from '../control/polling/watch-forge.ts';
import { runSchedule } from '../control/schedules/run.ts';
import { isDiskFull, isOutage } from '../control/store/outages.ts';
import { MAX_ERROR_LENGTH } from '../shared/claims/failed.ts';
import { hasCode, messageOf } from '../shared/errors.ts';
import type { ControlActivities } from '../shared/temporal/contracts.ts';
import { cut } from '../shared/text.ts';
import { NotNow } from './attempt.ts';

export function createControlActivities({ services }: ControlPlane): ControlActivities {
  /** An activity's error is stored in the workflow's history, so it is logged in full and rethrown truncated. */
  const bounded = (error: unknown): never => {
    services.log.warn({ err: error }, 'An activity failed');
    const message = cut(messageOf(error), MAX_ERROR_LENGTH);
    const isStoreAway = isOutage(error) || isDiskFull(error) || hasCode(error, 'blobs_away');
    throw isStoreAway ? new NotNow(message) : new Error(message, { cause: error });
  };
  return {
    advanceItem: (item) => advanceItem(services, item).catch(bounded),
    cancelItem: (item) => cancelItem(services, item).catch(bounded),
    storeRequests: (item, requests) => storeRequests(services, item, requests).catch(bounded),
    watchRepository: (request) =>
      watchForge(services, request, request.pulls ? 'affected items' : 'every item').catch(bounded),
    publishEvidence: (item) => publishEvidence(services, item).catch(bounded),
    startClaim: (claim, assignment) => startClaim(services, claim, assignment).catch(bounded),
    fixHeads: (claim) => fixHeads(services, claim).catch(bounded),
    concludeJudge: (claim, name) => concludeJudge(services, claim, name).catch(bounded),
    release: ({ claim }, outcome) => release(services, claim, outcome).catch(bounded),
    lineUpQueue: (queue) => lineUpQueue(services, queue).catch(bounded),
    landItem: (item) => landItem(services, item).catch(bounded),
    emptyQueue: (queue) => emptyQueue(services, queue).catch(bounded),
    runSchedule: (schedule, workflowId) => runSchedule(services, schedule, workflowId).catch(bounded),
    sendReply: (reply) => sendReply(services, reply, cancellationSignal()).catch(bounded),
    releaseAbandoned: () => sweep(services, () => true).catch(bounded),
  };
}
