import { hasEnded } from '../../shared/claims/status.ts';
import { markdownOf } from '../../shared/evidence/markdown.ts';
import { evidenceOf, type Sources } from '../evidence/assess.ts';
import { forgeChecksOf } from '../evidence/auto-merge.ts';
import { readItemRecords } from '../evidence/item-records.ts';
import { insertSystemComment } from '../store/comments.ts';
import type { Tx } from '../store/database.ts';
import { autoMergeOf, updateItem } from '../store/items.ts';
import { lostPermission } from '../store/members.ts';
import { findMergeRequest, PASSING_CAUSES, type MergeRequest } from '../store/merge-requests.ts';
import type { ItemRow } from '../store/tables.ts';
import { objectionTo, objectionToAutoMerge } from './objections.ts';
import { enqueue } from './request.ts';

/** Puts an item with `autoMerge` into the queue once it is proven. Call it with the item locked, after the automations have acted. */
export async function mergeIfProven(tx: Tx, locked: ItemRow, sources: Sources): Promise<void> {
  const authority = autoMergeOf(locked);
  if (!authority) return;
  const records = await readItemRecords(tx, locked.id);
  const { item, claims, heads } = records;
  if (item.listState !== 'needs-person' || !claims.every(hasEnded)) return;
  const pulls = records.pulls
    .filter(({ state }) => state === 'open')
    .sort((a, b) => Number(b.repository === item.repository) - Number(a.repository === item.repository))
    .map(({ repository, number, branch, base, head }) => ({ repository, number, branch, base, head }));
  const isEvaluated = pulls.every((pull) =>
    heads.some(({ repository, head }) => repository === pull.repository && head === pull.head),
  );
  const evidence = evidenceOf(records, sources);
  if (pulls.length === 0 || !isEvaluated || objectionTo({ records, sources, evidence }, pulls)) return;
  if (await objectionToAutoMerge(tx, item, evidence)) return;

  const automatic = { forgeChecks: JSON.stringify(forgeChecksOf(records)) };
  const earlier = await findMergeRequest(tx, item.id);
  const wasTried = pulls.every(({ head }) => earlier?.pulls.some((asked) => asked.head === head));
  if (earlier && wasTried && !mayTryAgain(earlier, automatic.forgeChecks)) return;
  if (await lostPermission(tx, authority, ['pulls.merge'])) return switchOff(tx, item, authority.by);
  await enqueue(tx, item, { pulls, automatic }, authority);
}

/** A forge can refuse a merge for a check of its own that we had not seen yet. */
function mayTryAgain({ left, automatic }: MergeRequest, forgeChecks: string): boolean {
  if (!left || left.code === 'cancelled') return false;
  return (
    PASSING_CAUSES.includes(left.code) || (automatic !== undefined && automatic.forgeChecks !== forgeChecks)
  );
}

async function switchOff(tx: Tx, item: ItemRow, by: string): Promise<void> {
  await updateItem(tx, item.id, { autoMerge: null });
  const body = `Auto-merge is off, since ${markdownOf([by])} switched it on and may no longer merge.`;
  await insertSystemComment(tx, item, body);
}
