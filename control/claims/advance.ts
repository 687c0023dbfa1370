import { hasEnded } from '../../shared/claims/status.ts';
import type { Advance, ItemRef } from '../../shared/temporal/contracts.ts';
import { agentQueue, factoryQueue } from '../../shared/temporal/names.ts';
import { actOnItem } from '../automations/act.ts';
import { updateIfDue } from '../automations/update-branches.ts';
import { assess } from '../evidence/assess.ts';
import { allClaims } from '../evidence/item-records.ts';
import { reviewMergeRequest } from '../merges/leave.ts';
import { wakeQueues } from '../store/merge-requests.ts';
import { repositoriesToClaim } from '../items/repositories.ts';
import { millisecondsOf } from '../minutes.ts';
import { noteItemChange } from '../notifications/item-changes.ts';
import { itemPagePath } from '../page-paths.ts';
import { changeItem, type Services } from '../services.ts';
import { choicesOf } from '../store/choices.ts';
import { claimsOfItem } from '../store/claims.ts';
import { findItem, itemId } from '../store/items.ts';

export async function advanceItem(services: Services, ref: ItemRef): Promise<Advance> {
  // Anyone with access to Temporal can start the workflow of an item that does not exist.
  if (!(await findItem(services.db, itemId(ref)))) return null;
  const { records, sources } = await updateIfDue(services, await assess(services, itemId(ref)));
  const { item } = records;
  const isIdle = records.claims.every(hasEnded);
  const claims =
    isIdle || item.listState === 'merging'
      ? await changeItem(services, item.id, async (tx, locked) => {
          await actOnItem(tx, locked, sources);
          if (await reviewMergeRequest(tx, locked, sources))
            await wakeQueues(tx, item.factory, records.pulls);
          await noteItemChange(services, tx, locked, sources);
          return claimsOfItem(tx, item.id);
        })
      : allClaims(records);
  const next = claims.find((claim) => !hasEnded(claim));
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
    workflowId: next.workflowId,
    itemUrl,
    repositories: await repositoriesToClaim(services.db, item),
    requestedBy: next.requestedBy,
    factoryQueue: agent ? agentQueue(queue, agent) : queue,
    keyMs: millisecondsOf(services.settings.keyMinutes),
    hostLostMs: millisecondsOf(services.settings.hostLostMinutes),
  };
}
