import { isDeepStrictEqual } from 'node:util';
import { diffLines } from 'diff';
import { codeBlock } from '../../shared/evidence/markdown.ts';
import type { Criterion } from '../../shared/schemas/evidence.ts';
import type { ItemEdit } from '../../shared/schemas/item-order.ts';
import { noteNewFacts } from '../evidence/recording.ts';
import { refuseIfClosed } from '../items/refuse-if-closed.ts';
import { blockersOf, replaceBlockers } from '../store/blockers.ts';
import { claimsOfItem } from '../store/claims.ts';
import { insertComment } from '../store/comments.ts';
import type { Tx } from '../store/database.ts';
import { lockFactory } from '../store/factories.ts';
import { storeSearchText } from '../store/item-search.ts';
import { criteriaOf, saveCriteria, savePriority, updateItem } from '../store/items.ts';
import type { Authority } from '../store/members.ts';
import { insertRequests } from '../store/requests.ts';
import { deleteRows, updateRows } from '../store/rows.ts';
import type { ItemRow } from '../store/tables.ts';
import { flag } from '../store/values.ts';

/** Past this many changed lines, the record shows all of the old text and all of the new. */
const MAX_DIFF_LINES = 1000;

/** Corrects an item, and records that in its thread. The item must be locked. */
export async function editItem(tx: Tx, item: ItemRow, edit: ItemEdit, editor: Authority): Promise<void> {
  refuseIfClosed(item);
  const texts = await editTexts(tx, item, edit);
  const changes = [...texts, ...(await editSettings(tx, item, edit, editor))];
  if (changes.length === 0) return;

  const built = texts.length > 0 ? (await claimsOfItem(tx, item.id)).filter(({ host }) => host !== null) : [];
  const by = { author: editor.by, member: editor.member };
  const body = changes.join('\n\n');
  const { id } = await insertComment(tx, item, {
    ...by,
    thread: 'general',
    authorKind: 'person',
    amend: 1,
    body,
  });
  // An agent that is at work must read it, or else an amend follows. Otherwise the next agent gets it.
  const isAtWork = built.some(
    ({ status, runsAgent, pushesClosedAt }) => status === 'running' && runsAgent === 1 && !pushesClosedAt,
  );
  if (built.length > 0)
    await insertRequests(tx, item, [
      { ...by, id, kind: 'comment', text: texts.join('\n\n'), starts: flag(isAtWork) },
    ]);
  await noteNewFacts(tx, item);
}

/** Returns a record of each change, as does the next. */
async function editTexts(tx: Tx, item: ItemRow, edit: ItemEdit): Promise<string[]> {
  const { title = item.title, body = item.body, criteria = criteriaOf(item) } = edit;
  const hasNewCriteria = !isDeepStrictEqual(criteria, criteriaOf(item));
  const changes = [
    title !== item.title && record('title', item.title, title),
    body !== item.body && record('description', item.body, body),
    hasNewCriteria && record('criteria', linesOf(criteriaOf(item)), linesOf(criteria)),
  ].filter((change) => change !== false);
  if (changes.length === 0) return changes;
  if (hasNewCriteria) await saveCriteria(tx, item, criteria, false);
  // No check runs again on work that is merged.
  const edition = item.listState === 'merged' ? item.edition : (item.edition ?? 0) + 1;
  await updateItem(tx, item.id, { title, body, edition });
  // On plain git a pull request is our own record, whose text is the item's unless an agent has written one.
  const own = { item: item.id, state: 'open', url: null } as const;
  await updateRows(tx, 'pullRequests', { ...own, title: item.title }, { title });
  await updateRows(tx, 'pullRequests', { ...own, body: item.body }, { body });
  await storeSearchText(tx, [{ ...item, title, body }]);
  return changes;
}

async function editSettings(
  tx: Tx,
  item: ItemRow,
  { priority, after, autoMerge }: ItemEdit,
  editor: Authority,
): Promise<string[]> {
  const changes: string[] = [];
  if (priority !== undefined && priority !== (item.priority ?? 'normal')) {
    await savePriority(tx, item, priority);
    changes.push(`Set the priority to ${priority}.`);
  }
  const numbers = after && [...new Set(after)].sort((a, b) => a - b);
  if (
    numbers &&
    !isDeepStrictEqual(
      numbers,
      (await blockersOf(tx, item.id)).map((one) => one.item),
    )
  ) {
    await lockFactory(tx, item.factory);
    await replaceBlockers(tx, item, numbers);
    changes.push(
      `Made the item wait for ${numbers.map((number) => `item ${number}`).join(', ') || 'no other'}.`,
    );
  }
  if (autoMerge !== undefined && autoMerge !== (item.autoMerge !== null)) {
    await updateItem(tx, item.id, { autoMerge: autoMerge ? JSON.stringify(editor) : null });
    // An earlier cancel or refusal no longer keeps it out of the queue.
    if (autoMerge) await deleteRows(tx, 'mergeRequests', { item: item.id, state: 'left' });
    changes.push(`Switched auto-merge ${autoMerge ? 'on' : 'off'}.`);
  }
  return changes;
}

function linesOf(criteria: Criterion[]): string {
  return criteria
    .map(({ id, text, proof }) => `${id}: ${text}${proof ? ` (proof: ${proof})` : ''}`)
    .join('\n');
}

function record(what: string, before: string, after: string): string {
  const [old, edited] = [before && `${before}\n`, after && `${after}\n`];
  const parts = diffLines(old, edited, { maxEditLength: MAX_DIFF_LINES }) ?? [
    { value: old, removed: true, added: false },
    { value: edited, removed: false, added: true },
  ];
  const lines = parts.flatMap(({ value, added, removed }) =>
    added || removed
      ? value
          .split('\n')
          .slice(0, -1)
          .map((line) => `${added ? '+' : '-'} ${line}`)
      : [],
  );
  return [`Edited the item's ${what}:`, '', ...codeBlock(lines)].join('\n');
}
