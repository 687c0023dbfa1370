import { actOnItem } from '../automations/act.ts';
import type { Sources } from '../evidence/assess.ts';
import { mergeIfProven } from '../merges/auto-merge.ts';
import { reviewMergeRequest } from '../merges/leave.ts';
import { noteItemChange } from '../notifications/item-changes.ts';
import type { Services } from '../services.ts';
import type { Tx } from '../store/database.ts';
import { wakeQueues } from '../store/merge-requests.ts';
import type { ItemRow } from '../store/tables.ts';

/** All that follows by itself from an item's records, in order. A person hears of what is left. The item must be locked. */
export async function followUp(services: Services, tx: Tx, item: ItemRow, sources: Sources): Promise<void> {
  await actOnItem(tx, item, sources);
  const queued = await reviewMergeRequest(tx, item, sources);
  if (queued) await wakeQueues(tx, item.factory, queued.pulls);
  await mergeIfProven(tx, item, sources);
  await noteItemChange(services, tx, item, sources);
}
