import type { Failed, StepOutcome } from '../temporal/contracts.ts';
import { cut, oneLine } from '../text.ts';

/** The bound on error text that enters a workflow's history. */
export const MAX_ERROR_LENGTH = 1000;

export const SUCCEEDED: StepOutcome = { status: 'succeeded' };

export function failed(code: string, reason: string): Failed {
  return { status: 'failed', code, reason: oneLine(cut(reason, MAX_ERROR_LENGTH)) };
}
