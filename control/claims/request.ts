import { CANCELLED_REASON } from '../../shared/claims/reason.ts';
import { hasEnded } from '../../shared/claims/status.ts';
import { claimWorkflowId } from '../../shared/temporal/names.ts';
import { claimsOfItem, insertClaim, updateClaim } from '../store/claims.ts';
import type { Tx } from '../store/database.ts';
import { queueSignal } from '../store/outbox.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';
import { newId, now } from '../store/values.ts';

export type Requester = Pick<ClaimRow, 'requestedBy' | 'requester'>;

/** Joins the build that is waiting, if one is. A member who joins a runner's request gives it their access. */
export async function requestBuild(tx: Tx, item: ItemRow, by: Requester): Promise<ClaimRow> {
  await queueSignal(tx, item, { name: 'buildRequested' });
  const claims = await claimsOfItem(tx, item.id);
  const waiting = claims.find(({ status, queue }) => status === 'waiting' && queue === 'build');
  if (waiting) return by.requester === null ? waiting : updateClaim(tx, waiting.id, by);
  const ordinal = claims.length + 1;
  const workflowId = claimWorkflowId({ factory: item.factory, item: item.number }, ordinal);
  return insertClaim(tx, {
    ...by,
    id: newId(),
    item: item.id,
    ordinal,
    workflowId,
    queue: 'build',
    runsAgent: 1,
  });
}

/** A waiting claim ends now. A running one can no longer push, and ends when its workflow releases it. */
export async function cancelClaims(tx: Tx, item: ItemRow): Promise<ClaimRow[]> {
  const cancelled: ClaimRow[] = [];
  for (const claim of await claimsOfItem(tx, item.id)) {
    if (hasEnded(claim)) continue;
    const cancelledAt = claim.cancelledAt ?? now();
    const ending = { status: 'cancelled', reason: CANCELLED_REASON, endedAt: cancelledAt } as const;
    cancelled.push(
      await updateClaim(tx, claim.id, { cancelledAt, ...(claim.status === 'waiting' && ending) }),
    );
    await queueSignal(tx, item, { name: 'cancel', workflowId: claim.workflowId });
  }
  return cancelled;
}
