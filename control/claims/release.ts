import { setTimeout as sleep } from 'node:timers/promises';
import { candidateKey, candidateOf } from '../../shared/claims/candidate.ts';
import { staleKey } from '../automations/decide.ts';
import { ASKED_REASON, AWAITING_ANSWER, claimReason, withSavedWork } from '../../shared/claims/reason.ts';
import { hasEnded } from '../../shared/claims/status.ts';
import type { Outcome } from '../../shared/temporal/contracts.ts';
import { SIGNALS } from '../../shared/temporal/messages.ts';
import { staleOf } from '../automations/read-item-state.ts';
import { evidenceOf, readSources } from '../evidence/assess.ts';
import { finalCostOf } from '../evidence/cost.ts';
import { readItemRecords } from '../evidence/item-records.ts';
import { observe, saveObservation } from '../items/observe.ts';
import { concludeMergeCheck } from '../merges/conclude.ts';
import { changeItem, type Services } from '../services.ts';
import { costColumns } from '../store/budget.ts';
import { planOf, readClaim, repositoriesOfClaim, updateClaim } from '../store/claims.ts';
import type { Tx } from '../store/database.ts';
import { headsOfItem } from '../store/heads.ts';
import { questionOf, saveVerdict } from '../store/items.ts';
import { revokeKeys } from '../store/keys.ts';
import { queueSignal } from '../store/outbox.ts';
import { patchesOfItem } from '../store/patches.ts';
import { stagesOfClaim } from '../store/stages.ts';
import type { ClaimRow } from '../store/tables.ts';
import { flag, now } from '../store/values.ts';
import { ifReadable } from '../repositories/unreadable.ts';
import { endingOf, openCommentedQuestion, settleRequests } from './ending.ts';
import { followUp } from './follow-up.ts';
import { IN_TEMPORAL } from './request.ts';
import { recordClaimSpan } from './trace.ts';
import { closeIfUnchanged } from './unchanged.ts';

const CANCELLED_READ_MS = 4000;

/**
 * Ends a claim. Its status and its evidence are committed together, so a reader who sees the end also sees the
 * final evidence.
 */
export async function release(
  services: Services,
  id: string,
  outcome: Outcome,
): Promise<{ wasCancelled: boolean }> {
  const claim = await readClaim(services.db, id);
  const wasCancelled = hasEnded(claim) ? claim.status === 'cancelled' : await end(services, claim, outcome);
  if (claim.trace !== null) await recordClaimSpan(services.db, id);
  return { wasCancelled };
}

/** Returns whether it is recorded as cancelled. */
async function end(services: Services, claim: ClaimRow, outcome: Outcome): Promise<boolean> {
  const { id } = claim;
  const wasRead = claim.status !== 'running' || (await revokeAndRead(services, claim, outcome));
  const sources = await readSources(services, await readItemRecords(services.db, claim.item));

  const ending = await changeItem(services, claim.item, async (tx, item) => {
    const stored = await readClaim(tx, id);
    if (hasEnded(stored)) return undefined;
    const { outcome: final, code } = endingOf(item, stored, outcome);
    const hasPushed = !wasRead || (await hasMovedBranch(tx, stored));
    const wasCancelled = final.status === 'cancelled' && code === null && stored.cancelledAt === null;
    await updateClaim(tx, id, {
      status: final.status,
      code,
      endedAt: now(),
      ...costColumns(stored, await finalCostOf(tx, stored)),
      ...(wasCancelled && { cancelledBy: IN_TEMPORAL }),
      ...(await endState(tx, stored, final, { wasRead, hasPushed })),
    });
    await settleRequests(tx, item, stored, { outcome: final, code });
    if (final.status === 'succeeded' && stored.runsAgent === 1 && !hasPushed) {
      await openCommentedQuestion(services, tx, item, stored);
      await closeIfUnchanged(tx, item, stored);
    }
    const mergeReason = await concludeMergeCheck(tx, item, stored, final, sources);
    const records = await readItemRecords(tx, item.id);
    const evidence = evidenceOf(records, sources);
    const plan = planOf(stored);
    const triedProofs = plan?.proofs && final.status === 'succeeded';
    const left = triedProofs && {
      ...staleOf({ ...records, candidate: plan.candidate }, sources),
      checks: [],
    };
    const patches = (await patchesOfItem(tx, item.id)).filter((patch) => patch.claim === id);
    const isAsking = code === AWAITING_ANSWER || questionOf(records.item)?.claim === id;
    const reason = isAsking ? ASKED_REASON : claimReason(final, evidence, stored.proofsCause);
    await updateClaim(tx, id, {
      reason:
        mergeReason ??
        withSavedWork(
          reason,
          { item: item.number, claim: stored.ordinal },
          { patches, keptFolder: stored.keptFolder },
        ),
      unrecordedProofsKey: left ? staleKey(left) : null,
    });
    await saveVerdict(tx, item, evidence);
    // In the same transaction, so that whoever sees this claim end also sees the one that follows it.
    await followUp(services, tx, item, sources);
    await queueSignal(tx, item, { name: SIGNALS.claimEnded, workflowId: stored.workflowId });
    return {
      factory: item.factory,
      item: item.number,
      status: final.status,
      code,
      verdict: evidence.verdict,
    };
  });
  if (ending)
    services.log.info({ ...ending, claim: id, queue: claim.queue, host: claim.host }, 'A claim ended');
  return (ending ?? (await readClaim(services.db, id))).status === 'cancelled';
}

async function endState(
  tx: Tx,
  { id, item }: ClaimRow,
  { status }: Outcome,
  { wasRead, hasPushed }: { wasRead: boolean; hasPushed: boolean },
): Promise<Pick<ClaimRow, 'endHeads' | 'unfinished'>> {
  const endHeads = wasRead ? candidateKey(candidateOf(await headsOfItem(tx, item))) : null;
  if (!(await stagesOfClaim(tx, id)).some(({ name }) => name === 'command'))
    return { endHeads, unfinished: null };
  if (status !== 'cancelled') return { endHeads, unfinished: flag(status === 'failed') };
  // A cancelled claim that pushed nothing gives null, so the earlier claim still decides whether the work is
  // finished.
  return { endHeads, unfinished: hasPushed ? 1 : null };
}

async function hasMovedBranch(tx: Tx, { id, item }: ClaimRow): Promise<boolean> {
  const candidate = candidateOf(await headsOfItem(tx, item));
  return (await repositoriesOfClaim(tx, id)).some(
    ({ name, start }) => (candidate[name]?.head ?? start) !== start,
  );
}

/** Revokes the claim's key before reading the forge, which may be slow. Returns whether the forge could be read. */
async function revokeAndRead(services: Services, claim: ClaimRow, { status }: Outcome): Promise<boolean> {
  const known = await changeItem(services, claim.item, async (tx, item) => {
    await revokeKeys(tx, { claim: claim.id });
    await updateClaim(tx, claim.id, { keyExpiresAt: now() });
    return item;
  });
  const observation = await unlessCancelled(
    services,
    claim,
    status === 'cancelled',
    ifReadable(services, observe(services, known)),
  );
  if (observation) await changeItem(services, known.id, (tx, item) => saveObservation(tx, item, observation));
  return observation !== null;
}

/** Null once the claim is cancelled and the forge has had its time. The next poll then reads what was pushed. */
async function unlessCancelled<Value>(
  { db }: Services,
  { id }: ClaimRow,
  wasCancelled: boolean,
  reading: Promise<Value>,
): Promise<Value | null> {
  const late = Symbol('late');
  for (;;) {
    const read = await Promise.race([reading, sleep(CANCELLED_READ_MS, late, { ref: false })]);
    if (read !== late) return read as Value;
    if (wasCancelled || (await readClaim(db, id)).cancelledAt !== null) return null;
  }
}
