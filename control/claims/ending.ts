/** What a claim's end means for the item's open question, and for the requests that wait. */
import { AWAITING_ANSWER } from '../../shared/claims/reason.ts';
import { isMergeClaim } from '../../shared/claims/status.ts';
import type { Outcome } from '../../shared/temporal/contracts.ts';
import { cut } from '../../shared/text.ts';
import { MAX_QUESTION_LENGTH } from '../../shared/limits.ts';
import { openQuestion } from '../conversation/questions.ts';
import type { Services } from '../services.ts';
import { lastCommentOfCommand } from '../store/comments.ts';
import type { Tx } from '../store/database.ts';
import { closeQuestion } from '../store/questions.ts';
import { deferRequests, nextBatch, waitingRequests } from '../store/requests.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';

export interface Ending {
  outcome: Outcome;
  code: string | null;
}

/** How the claim is recorded. `reported` is what its workflow says. */
export function endingOf(item: ItemRow, claim: ClaimRow, reported: Outcome): Ending {
  // A cancel blocks pushes at once, so a failure after a cancel is reported as the cancel.
  if (claim.cancelledAt !== null) return { outcome: { status: 'cancelled' }, code: null };
  const code = reported.status === 'failed' ? reported.code : null;
  // Another host would only ask again.
  const isLostWhileAsking = code === 'host_lost' && claim.runsAgent === 1 && item.question !== null;
  if (code === AWAITING_ANSWER || isLostWhileAsking)
    return { outcome: { status: 'cancelled' }, code: AWAITING_ANSWER };
  return { outcome: reported, code };
}

/** `claim` is as it was before its end. */
export async function settleRequests(
  tx: Tx,
  item: ItemRow,
  claim: ClaimRow,
  { outcome, code }: Ending,
): Promise<void> {
  if (code === AWAITING_ANSWER || isMergeClaim(claim)) return;
  if (claim.runsAgent === 1) await closeQuestion(tx, item);
  // A cancel through the API has deferred what was asked before it.
  const wasStoppedInTemporal =
    (outcome.status === 'cancelled' && !claim.cancelledAt) || code === 'terminated';
  // After a refusal, or a failure that left requests for the next amend, the same amend would start for ever.
  const gotNowhere = claim.runsAgent === 1 && claim.pushesClosedAt === null;
  const wasRefused = claim.status === 'waiting';
  if (wasStoppedInTemporal || wasRefused || (gotNowhere && (await nextBatch(tx, item.id)).leavesSome))
    await deferRequests(tx, item.id);
}

/** For an agent that changed nothing. If its last word was a question in a comment, the item waits for the answer. */
export async function openCommentedQuestion(
  services: Services,
  tx: Tx,
  item: ItemRow,
  claim: ClaimRow,
): Promise<void> {
  const last = await lastCommentOfCommand(tx, item.id, claim.id);
  if (last?.authorKind !== 'item' || !last.body.endsWith('?') || item.unattended === 1) return;
  if ((await waitingRequests(tx, item.id)).length > 0) return;
  const text = cut(last.body, MAX_QUESTION_LENGTH);
  await openQuestion(services, tx, item, { id: last.id, text, claim: claim.id, askedAt: last.createdAt });
}
