import { failed } from '../../shared/claims/failed.ts';
import type { Client } from '../../shared/client/client.ts';
import { hasCode, messageOf } from '../../shared/errors.ts';
import type { Failed } from '../../shared/temporal/contracts.ts';

const ANSWER_MS = 5000;

/** Asks whether a claim has ended. */
export function askForEnding(api: Client, claim: string): Promise<Failed | undefined> {
  const request = { params: { claim }, signal: AbortSignal.timeout(ANSWER_MS) };
  return api.call('GET /v1/claims/:claim/revision', request).then(() => undefined, endingIn);
}

/** Only the control plane's answer ends a claim. An outage or a replaced runner key does not. */
export function endingIn(error: unknown): Failed | undefined {
  return hasCode(error, 'claim_ended', 'not_claim_holder')
    ? failed('claim_ended', messageOf(error))
    : undefined;
}
