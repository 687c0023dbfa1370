import { MAX_REASON_LENGTH } from '../schemas/claims.ts';
import type { Evidence } from '../schemas/evidence.ts';
import type { Outcome } from '../temporal/contracts.ts';
import { cut, oneLine, printable } from '../text.ts';

/** The one line that says how a claim ended. */
export function claimReason(outcome: Outcome, evidence: Evidence): string {
  switch (outcome.status) {
    case 'cancelled':
      return CANCELLED_REASON;
    case 'failed':
      return cut(oneLine(printable(outcome.reason)), MAX_REASON_LENGTH);
    case 'succeeded':
      return checksReason(evidence);
  }
}

export const CANCELLED_REASON = 'The claim was cancelled.';

function checksReason({ verdict, rows }: Evidence): string {
  if (rows.length === 0)
    return verdict === 'waiting' ? 'The validators could not be read.' : 'No check applies.';
  const ids = rows.filter(({ state }) => state !== 'pass').map(({ id }) => id);
  if (ids.length === 0) return 'Every check passes.';
  let shown = 1;
  while (shown < ids.length && listing(ids, shown + 1).length <= MAX_REASON_LENGTH) shown++;
  return listing(ids, shown);
}

function listing(ids: string[], shown: number): string {
  const rest = shown < ids.length ? ` and ${ids.length - shown} more` : '';
  return `Checks that do not pass: ${ids.slice(0, shown).join(', ')}${rest}`;
}
