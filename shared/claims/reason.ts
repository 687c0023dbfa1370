import type { Claim } from '../schemas/claims.ts';
import type { Evidence } from '../schemas/evidence.ts';
import type { Outcome } from '../temporal/contracts.ts';
import type { Patch } from '../schemas/items.ts';
import { counted, cut, oneLine, printable } from '../text.ts';

export const MAX_REASON_LENGTH = 200;

/** The list of checks gets at least this many characters, however long the proofs' cause is. */
const MIN_LISTING_LENGTH = 80;

/** The one line that says how a claim ended. */
export function claimReason(outcome: Outcome, evidence: Evidence, proofsCause: string | null): string {
  switch (outcome.status) {
    case 'cancelled':
      return CANCELLED_REASON;
    case 'failed':
      return cut(oneLine(printable(outcome.reason)), MAX_REASON_LENGTH);
    case 'succeeded':
      return checksReason(evidence, proofsCause);
  }
}

/** Adds that the claim left work unpushed, where it did, and how to see it. */
export function withSavedWork(
  reason: string,
  { item, claim }: Record<'item' | 'claim', number>,
  { patches, keptFolder }: { patches: Patch[]; keptFolder: string | null },
): string {
  if (patches.length === 0 && keptFolder === null) return reason;
  const leftOut = patches.reduce((sum, patch) => sum + patch.leftOut, 0);
  const lacking = leftOut > 0 ? `, less ${counted(leftOut, 'file')}` : '';
  const sentence =
    keptFolder === null
      ? `Unpushed work is saved${lacking} (outerlayer work patch --item ${item} --claim ${claim}).`
      : `Some unpushed work is only on the host (outerlayer work show --item ${item}).`;
  const start = cut(/[.…]$/.test(reason) ? reason : `${reason}.`, MAX_REASON_LENGTH - sentence.length - 1);
  return `${start} ${sentence}`;
}

export const CANCELLED_REASON = 'The claim was cancelled.';

/** The code of a claim that gave up its slot, since its agent's question had no answer yet. */
export const AWAITING_ANSWER = 'awaiting_answer';
export const ASKED_REASON = 'The agent asked a question, and goes on once it is answered.';

/** A claim's reason, or undefined when it describes check results that have changed since. */
export function standingReason({ status, reason, queue }: Claim, evidence: Evidence): string | undefined {
  if (status !== 'succeeded' || queue === 'merge') return reason;
  return reason?.startsWith(checksReason(evidence, null).replace(/\.$/, '')) ? reason : undefined;
}

function checksReason({ verdict, rows }: Evidence, proofsCause: string | null): string {
  if (rows.some(({ code }) => code === 'no_pull_request'))
    return 'The command exited 0, but no commit reached its branch.';
  if (rows.some(({ code }) => code === 'unchanged')) return 'The agent found nothing to change.';
  if (rows.some(({ code }) => code === 'unreadable')) return 'The validators could not be read.';
  if (rows.length === 0) return 'No check applies.';
  const ids = rows.filter(({ state }) => state !== 'pass').map(({ id }) => id);
  if (ids.length === 0) return 'Every check passes.';
  if (verdict === 'pass')
    return cut(`The verdict is pass. At level info, or not checkable: ${ids.join(', ')}`, MAX_REASON_LENGTH);
  // Someone may have attached the proofs since the stage.
  if (proofsCause === null || !ids.some((id) => id.startsWith('proof:')))
    return listingWithin(ids, MAX_REASON_LENGTH);
  const spare = MAX_REASON_LENGTH - withCause('', proofsCause).length;
  const checks = listingWithin(ids, Math.max(spare, MIN_LISTING_LENGTH));
  return withCause(checks, cut(proofsCause, MAX_REASON_LENGTH - withCause(checks, '').length));
}

function withCause(checks: string, cause: string): string {
  return `${checks}; proofs not recorded (${cause})`;
}

/** Names at least one check, and counts those that do not fit. */
function listingWithin(ids: string[], length: number): string {
  let shown = 1;
  while (shown < ids.length && listing(ids, shown + 1).length <= length) shown++;
  return listing(ids, shown);
}

function listing(ids: string[], shown: number): string {
  const rest = shown < ids.length ? ` and ${ids.length - shown} more` : '';
  return `Checks that do not pass: ${ids.slice(0, shown).join(', ')}${rest}`;
}
