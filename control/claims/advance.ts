import { hasEnded } from '../../shared/claims/status.ts';
import type { Advance, ItemRef } from '../../shared/temporal/contracts.ts';
import { agentQueue, factoryQueue } from '../../shared/temporal/names.ts';
import { updateIfDue } from '../automations/update-branches.ts';
import { assess } from '../evidence/assess.ts';
import { allClaims } from '../evidence/item-records.ts';
import { repositoriesToClaim } from '../items/repositories.ts';
import { millisecondsOf } from '../minutes.ts';
import { itemPagePath } from '../page-paths.ts';
import { changeItem, type Services } from '../services.ts';
import { choicesOf } from '../store/choices.ts';
import { claimsOfItem, traceOf } from '../store/claims.ts';
import { findItem, itemId } from '../store/items.ts';
import { holdOf, priorityKey } from '../store/turns.ts';
import { followUp } from './follow-up.ts';
import { reviewHold, wakeItemsAfter } from './holds.ts';

export async function advanceItem(services: Services, ref: ItemRef): Promise<Advance> {
  // Anyone with access to Temporal can start the workflow of an item that does not exist.
  if (!(await findItem(services.db, itemId(ref)))) return null;
  const { records, sources } = await updateIfDue(services, await assess(services, itemId(ref)));
  const { item } = records;
  if (item.mergedAt !== null || item.state === 'closed') await wakeItemsAfter(services, item.id);
  const known = allClaims(records).find((claim) => !hasEnded(claim));
  const isUnderWay =
    item.listState === 'building' &&
    (known?.status === 'running' || (known && known.waitingFor === (await holdOf(services.db, item, known))));
  const next = isUnderWay
    ? known
    : await changeItem(services, item.id, async (tx, locked) => {
        await followUp(services, tx, locked, sources);
        const first = (await claimsOfItem(tx, item.id)).find((claim) => !hasEnded(claim));
        return first && reviewHold(tx, locked, first.id);
      });
  const itemUrl = services.publicUrl + itemPagePath(ref);
  const wait = item.question === null ? null : ({ itemUrl, awaitsAnswer: true } as const);
  if (!next) return wait;
  const agent = choicesOf(next)?.agent;
  const queue = factoryQueue(item.factory);
  return {
    ...wait,
    factory: item.factory,
    item: item.number,
    claim: next.id,
    queue: next.queue,
    trace: traceOf(next)?.own,
    workflowId: next.workflowId,
    itemUrl,
    repositories: await repositoriesToClaim(services.db, item),
    requestedBy: next.requestedBy,
    factoryQueue: agent ? agentQueue(queue, agent) : queue,
    ...(next.status === 'waiting' && {
      turn: { priorityKey: priorityKey(item.priority, next), heldFor: next.waitingFor ?? undefined },
    }),
    keyMs: millisecondsOf(services.settings.keyMinutes),
    hostLostMs: millisecondsOf(services.settings.hostLostMinutes),
  };
}
