import { proxyActivities, type ActivityOptions, type RetryPolicy } from '@temporalio/workflow';
import type { ControlActivities } from '../shared/temporal/contracts.ts';
import { MACHINERY_ERROR } from '../shared/temporal/names.ts';

/** A first fetch of a large repository is slow, so a killed worker is noticed by its heartbeat. */
const TIMEOUTS: ActivityOptions = { startToCloseTimeout: '1 hour', heartbeatTimeout: '10 seconds' };

const SUMMARIES: Record<keyof ControlActivities, string> = {
  advanceItem: 'Decide what the item needs next',
  cancelItem: "Cancel the item's claims",
  storeRequests: 'Keep the requests for an amend',
  publishEvidence: 'Update the evidence comments',
  watchRepository: 'Read the repository for pushes, conflicts and merges',
  startClaim: 'Fix the branches and the governing commit',
  fixHeads: 'Fix the heads, open pull requests and plan the checks',
  concludeJudge: "Record the judge's result",
  release: 'Revoke the key and evaluate the evidence',
  lineUpQueue: 'Make the candidates, and start their checks',
  landItem: 'Land the first item',
  emptyQueue: 'Take every item out of the queue',
  runSchedule: "Make the schedule's items",
  sendReply: 'Write the reply on the issue',
  releaseAbandoned: 'Release the claims whose workflow was terminated',
};

type Bounded = 'startClaim' | 'fixHeads' | 'concludeJudge';

/** For what must happen in the end, such as a release: retried for ever. */
export const control: Omit<ControlActivities, Bounded | 'sendReply'> = activities({
  initialInterval: '1 second',
  maximumInterval: '1 minute',
});

/** For what a forge can refuse for days, as for a missing permission. */
export const controlPatient: Pick<ControlActivities, 'sendReply'> = activities({
  initialInterval: '2 seconds',
  maximumInterval: '5 minutes',
});

/** For what a claim may give up on. Call these through `retryMachineryErrors`, which counts the real errors. */
export const controlBounded: Pick<ControlActivities, Bounded> = activities({
  initialInterval: '1 second',
  backoffCoefficient: 1,
  nonRetryableErrorTypes: [MACHINERY_ERROR],
});

function activities(retry: RetryPolicy): ControlActivities {
  const named = Object.entries(SUMMARIES).map(([name, summary]) => [
    name,
    proxyActivities({ ...TIMEOUTS, retry, summary })[name],
  ]);
  return Object.fromEntries(named) as ControlActivities;
}
