import { hasEnded } from '../../shared/claims/status.ts';
import { markdownOf } from '../../shared/evidence/markdown.ts';
import { evidenceOf, type Sources } from '../evidence/assess.ts';
import { readItemRecords } from '../evidence/item-records.ts';
import { insertComment } from '../store/comments.ts';
import type { Tx } from '../store/database.ts';
import { blockersOf } from '../store/blockers.ts';
import { autoMergeOf, updateItem } from '../store/items.ts';
import { lostPermission } from '../store/members.ts';
import { findMergeRequest } from '../store/merge-requests.ts';
import type { ItemRow } from '../store/tables.ts';
import { objectionTo } from './objections.ts';
import { enqueue } from './request.ts';

/** An item that left the queue for one of these joins it again at the same heads. After a cancel or a refusal it does not. */
const PASSING_CAUSES = ['claim_under_way', 'reason_required'];

/** Puts an item with `autoMerge` into the queue once it is proven. Call it with the item locked, after the automations have acted. */
export async function mergeIfProven(tx: Tx, locked: ItemRow, sources: Sources): Promise<void> {
  const authority = autoMergeOf(locked);
  if (!authority || locked.paused !== null) return;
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
  if (
    pulls.length === 0 ||
    !isEvaluated ||
    evidence.notAutoMerged ||
    objectionTo({ records, sources, evidence }, pulls)
  )
    return;

  const earlier = await findMergeRequest(tx, item.id);
  const wasTried = pulls.every(({ head }) => earlier?.pulls.some((asked) => asked.head === head));
  if (wasTried && !PASSING_CAUSES.includes(earlier?.left?.code ?? '')) return;
  if ((await blockersOf(tx, item.id)).some(({ state }) => state !== 'merged')) return;
  if (await lostPermission(tx, authority, ['pulls.merge'])) return switchOff(tx, item, authority.by);
  await enqueue(tx, item, { pulls }, authority);
}

async function switchOff(tx: Tx, item: ItemRow, by: string): Promise<void> {
  await updateItem(tx, item.id, { autoMerge: null });
  const body = `Auto-merge is off, since ${markdownOf([by])} switched it on and may no longer merge.`;
  await insertComment(tx, item, {
    thread: 'general',
    author: 'outerlayer',
    authorKind: 'system',
    member: null,
    amend: 0,
    body,
  });
}
