import { ActivityFailure, ApplicationFailure, sleep } from '@temporalio/workflow';
import { MACHINERY_ERROR, MAX_MACHINERY_ERRORS } from '../shared/temporal/names.ts';

/**
 * Retries a real error of the machinery with back-off, up to a bound. Temporal's own attempt count cannot
 * serve, because it also counts each time that a restarted worker attaches.
 */
export async function retryMachineryErrors<Result>(attempt: () => Promise<Result>): Promise<Result> {
  for (let errors = 1; ; errors++) {
    try {
      return await attempt();
    } catch (error) {
      if (machineryErrorOf(error) === undefined || errors === MAX_MACHINERY_ERRORS) throw error;
      await sleep(1000 * 2 ** (errors - 1), {
        summary: `Back off after error ${errors} of ${MAX_MACHINERY_ERRORS}`,
      });
    }
  }
}

export function machineryErrorOf(error: unknown): ApplicationFailure | undefined {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  return cause instanceof ApplicationFailure && cause.type === MACHINERY_ERROR ? cause : undefined;
}
