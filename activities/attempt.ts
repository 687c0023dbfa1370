import { ApplicationFailure, Context } from '@temporalio/activity';
import { MAX_ERROR_LENGTH } from '../shared/claims/failed.ts';
import { isOriginAway, messageOf } from '../shared/errors.ts';
import { ORIGIN_PATIENCE_MINUTES } from '../shared/git/passing-failures.ts';
import { MACHINERY_ERROR, MAX_MACHINERY_ERRORS } from '../shared/temporal/names.ts';
import { cut } from '../shared/text.ts';

/** An outage of an origin counts as one error in this time, so that all of a step's errors last as long as a claim waits. */
const OUTAGE_PER_ERROR_MS = (ORIGIN_PATIENCE_MINUTES * 60_000) / MAX_MACHINERY_ERRORS;
const LONGEST_PAUSE_MS = 15_000;

/** An activity could not do its work, for a reason that passes by itself. Temporal tries it again, uncounted. */
export class NotNow extends Error {}

/**
 * Runs one attempt of an activity, with heartbeats. An error leaves as a bounded machinery error, unless
 * the attempt was cut short by a cancel, an outage or a shutdown: Temporal then retries it uncounted.
 */
export async function attempt<Result>(work: (context: Context) => Promise<Result>): Promise<Result> {
  const context = Context.current();
  // Each heartbeat is a write of Temporal's, and a missed one only starts the attempt again.
  const heartbeat = setInterval(() => context.heartbeat(), (context.info.heartbeatTimeoutMs ?? 60_000) / 2);
  try {
    return await Promise.race([work(context), context.cancelled]);
  } catch (error) {
    if (context.cancellationSignal.aborted) return await context.cancelled;
    if (error instanceof NotNow) throw ApplicationFailure.retryable(error.message, 'NotNow');
    const message = cut(messageOf(error), MAX_ERROR_LENGTH);
    const { scheduledTimestampMs, attempt: attempts } = context.info;
    if (isOriginAway(error) && Date.now() - scheduledTimestampMs < OUTAGE_PER_ERROR_MS) {
      const nextRetryDelay = Math.min(500 * 2 ** attempts, LONGEST_PAUSE_MS);
      throw ApplicationFailure.create({ type: 'OriginAway', message, nextRetryDelay });
    }
    throw ApplicationFailure.create({ type: MACHINERY_ERROR, message });
  } finally {
    clearInterval(heartbeat);
  }
}
