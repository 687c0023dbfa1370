import { SIGNALS } from '../../shared/temporal/messages.ts';
import { decide, type Decision } from './decide.ts';
import type { Sources } from '../evidence/assess.ts';
import { readItemRecords, type ItemRecords } from '../evidence/item-records.ts';
import { claimRequestOf, insertClaim, requestColumns, updateClaim } from '../store/claims.ts';
import { insertSystemComment } from '../store/comments.ts';
import type { Db, Tx } from '../store/database.ts';
import { updateItem } from '../store/items.ts';
import { queueSignal } from '../store/outbox.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';
import { now } from '../store/values.ts';
import { NOT_NEEDED, readItemState } from './read-item-state.ts';

export async function decisionFor(db: Db, records: ItemRecords, sources: Sources): Promise<Decision> {
  return decide(await readItemState(db, records, sources));
}

/** Decides what happens next to the item, and does it. The item must be locked. */
export async function actOnItem(tx: Tx, item: ItemRow, sources: Sources): Promise<void> {
  const records = await readItemRecords(tx, item.id);
  const decision = await decisionFor(tx, records, sources);
  if (decision.action === 'claim') await insertClaim(tx, item, decision.request);
  if (decision.action === 'ask for a person') {
    const body = `This item needs a person. ${decision.why} The automations start no agent until a member comments or asks for a build.`;
    await insertSystemComment(tx, item, body);
    await updateItem(tx, item.id, { askedAfter: records.claims.at(-1)?.ordinal ?? 0 });
  }
}

/**
 * An amend can wait long for a runner, so it is decided again as it starts, and updated or withdrawn. Returns
 * whether it goes ahead.
 */
export async function redecideAmend(
  tx: Tx,
  item: ItemRow,
  claim: ClaimRow,
  sources: Sources,
): Promise<boolean> {
  // No decision made a member's request for the checks alone.
  if (claim.runsAgent === 0 && claimRequestOf(claim).requester !== null) return true;
  const records = await readItemRecords(tx, item.id);
  const earlier = records.claims.filter(({ ordinal }) => ordinal < claim.ordinal);
  const decision = await decisionFor(tx, { ...records, claims: earlier }, sources);
  if (decision.action === 'claim') {
    await updateClaim(tx, claim.id, requestColumns(decision.request));
    return true;
  }
  const reason = 'What it was started for was settled while it waited for a runner.';
  await updateClaim(tx, claim.id, { status: 'cancelled', code: NOT_NEEDED, reason, endedAt: now() });
  await queueSignal(tx, item, { name: SIGNALS.claimEnded, workflowId: claim.workflowId });
  return false;
}
