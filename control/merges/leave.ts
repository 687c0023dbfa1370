/** The ways in which an item leaves the queue. */
import { hasEnded } from '../../shared/claims/status.ts';
import { Failure, isOriginAway, Refusal } from '../../shared/errors.ts';
import type { LeftQueue } from '../../shared/schemas/merge-queue.ts';
import type { QueueRef } from '../../shared/temporal/contracts.ts';
import { evidenceOf, type Sources } from '../evidence/assess.ts';
import { readItemRecords, type ItemRecords } from '../evidence/item-records.ts';
import { conflictOf } from '../evidence/merge-result.ts';
import { objectionTo, objectionToAutoMerge } from './objections.ts';
import { noteNewFacts } from '../evidence/recording.ts';
import { changeItem, type Services } from '../services.ts';
import type { Tx } from '../store/database.ts';
import {
  findMergeRequest,
  findQueued,
  PASSING_CAUSES,
  queuedRequests,
  saveMergeRequest,
  wakeQueues,
  type MergeRequest,
  type PullToLand,
} from '../store/merge-requests.ts';
import type { ItemRow } from '../store/tables.ts';
import { stopCheck } from './checks.ts';
import { isIn } from './rule.ts';

const MAX_ERRORS = 6;
const CANCELLED = { code: 'cancelled', reason: 'The merge was cancelled.' };

/** Ends the request, as landed unless `left` says why not. The item must be locked. */
export async function endRequest(
  tx: Tx,
  item: ItemRow,
  request: MergeRequest,
  left?: LeftQueue,
): Promise<void> {
  await stopCheck(tx, item, request);
  await wakeQueues(tx, item.factory, request.pulls);
  await saveMergeRequest(tx, { ...request, state: left ? 'left' : 'landed', left });
  await noteNewFacts(tx, item);
}

/** The forge may have merged an item that is landing, so that one is left for the landing's next attempt to take out. */
export async function cancelMerge(tx: Tx, item: ItemRow): Promise<void> {
  const request = await findMergeRequest(tx, item.id);
  if (request?.state === 'queued') return endRequest(tx, item, request, CANCELLED);
  const wouldReturn = item.autoMerge !== null && PASSING_CAUSES.includes(request?.left?.code ?? '');
  if (request && (request.state === 'landing' || wouldReturn))
    await saveMergeRequest(tx, { ...request, left: CANCELLED });
}

/** For a cancel of the queue's workflow in Temporal. */
export async function emptyQueue(
  services: Services,
  { factory, repository, branch }: QueueRef,
): Promise<void> {
  for (const request of await queuedRequests(services.db, factory))
    if (isIn(request, { repository, base: branch })) await changeItem(services, request.item, cancelMerge);
}

/**
 * Takes the item out for an error that trying again will not fix, and otherwise throws it. An outage is waited out.
 * Any other failure than a refusal gets a few attempts: git also fails when its control plane is being stopped.
 */
export async function refuseIfFinal(
  services: Services,
  { item, id }: MergeRequest,
  error: unknown,
): Promise<void> {
  if (!(error instanceof Failure) || isOriginAway(error)) throw error;
  const isRefusal = error instanceof Refusal;
  const isFinal = await changeItem(services, item, async (tx, locked) => {
    const request = await findQueued(tx, item);
    if (request?.id !== id) return true;
    const errors = (request.errors ?? 0) + 1;
    if (!isRefusal && errors < MAX_ERRORS)
      return saveMergeRequest(tx, { ...request, errors }).then(() => false);
    const records = await readItemRecords(tx, item);
    const left = { code: isRefusal ? error.code : 'forge_refused', reason: error.message };
    await endRequest(
      tx,
      locked,
      request,
      request.pulls.every((pull) => isMerged(records, pull)) ? undefined : left,
    );
    return true;
  });
  if (!isFinal) throw error;
}

/**
 * Takes the item out if it is no longer what the member asked to merge. Returns its request while nothing but its own
 * check holds it back. Call it with the item locked, after the automations have acted.
 */
export async function reviewMergeRequest(
  tx: Tx,
  item: ItemRow,
  sources: Sources,
): Promise<MergeRequest | undefined> {
  const stored = await findQueued(tx, item.id);
  if (stored?.state !== 'queued') return undefined;
  const records = await readItemRecords(tx, item.id);
  // Someone may have merged a pull request on the forge.
  const request = { ...stored, pulls: stored.pulls.filter((pull) => !isMerged(records, pull)) };
  const held =
    request.automatic && (await objectionToAutoMerge(tx, records.item, evidenceOf(records, sources)));
  const left =
    request.pulls.length > 0 ? (request.left ?? whyLeave(request, records, sources) ?? held) : undefined;
  if (left || request.pulls.length === 0) return endRequest(tx, item, stored, left).then(() => undefined);
  if (request.pulls.length < stored.pulls.length) {
    await wakeQueues(tx, item.factory, stored.pulls);
    await saveMergeRequest(tx, request);
  }
  return records.claims.every(hasEnded) ? request : undefined;
}

/** An outage of a forge flags every item for as long as it lasts, which is no reason to take one out. */
export function isReadable({ policy, changedPaths, checkChanges }: Sources): boolean {
  return Boolean(policy && changedPaths && checkChanges);
}

export function isMerged({ pulls }: ItemRecords, { repository, number, head }: PullToLand): boolean {
  return pulls.some(
    (one) =>
      one.repository === repository && one.number === number && one.head === head && one.state === 'merged',
  );
}

function whyLeave(request: MergeRequest, records: ItemRecords, sources: Sources): LeftQueue | undefined {
  for (const { repository, number, branch, base, head } of request.pulls) {
    const pull = records.pulls.find((one) => one.repository === repository && one.number === number);
    if (pull && pull.state !== 'closed' && pull.head !== head) {
      const reason = `${branch} of ${repository} moved from ${head.slice(0, 7)} to ${pull.head.slice(0, 7)}. Review what was pushed, and merge again.`;
      return { code: 'head_moved', reason };
    }
    if (pull?.state !== 'open' || pull.base !== base)
      return {
        code: 'nothing_to_merge',
        reason: `${repository} no longer has an open pull request from ${branch} into ${base}.`,
      };
  }
  const underWay = records.claims.filter((claim) => !hasEnded(claim));
  if (underWay.some(({ runsAgent }) => runsAgent === 1))
    return {
      code: 'claim_under_way',
      reason: 'An agent was asked to change the item. Merge again once it passes.',
    };
  const conflict = conflictOf(records);
  // A claim with no agent only records results again, so the item keeps its place until they are in.
  if (conflict || request.anyway !== undefined || underWay.length > 0) return conflict;
  if (!isReadable(sources)) return undefined;
  return objectionTo({ records, sources, evidence: evidenceOf(records, sources) }, request.pulls);
}
