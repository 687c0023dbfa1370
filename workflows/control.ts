import { proxyActivities, type ActivityOptions } from '@temporalio/workflow';
import type { ControlActivities } from '../shared/temporal/contracts.ts';
import { MACHINERY_ERROR } from '../shared/temporal/names.ts';

/** A first fetch of a large repository is slow, so a killed worker is noticed by its heartbeat. */
const TIMEOUTS: ActivityOptions = { startToCloseTimeout: '1 hour', heartbeatTimeout: '10 seconds' };

type Bounded = 'startClaim' | 'fixHeads' | 'concludeJudge';

/** For what must happen in the end, such as a release: retried for ever. */
export const control = proxyActivities<Omit<ControlActivities, Bounded>>({
  ...TIMEOUTS,
  retry: { initialInterval: '1 second', maximumInterval: '1 minute' },
});

/** For what a claim may give up on. Call these through `persist`, which counts the real errors. */
export const controlOnce = proxyActivities<Pick<ControlActivities, Bounded>>({
  ...TIMEOUTS,
  retry: { initialInterval: '1 second', backoffCoefficient: 1, nonRetryableErrorTypes: [MACHINERY_ERROR] },
});
