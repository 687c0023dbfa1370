/** What members wrote on a forge's pull request. Each is a comment of the item, and a request for its agent. */
import { posix } from 'node:path';
import type { PullRequest } from '../../shared/schemas/items.ts';
import type { Forge, ReviewComment } from '../forges/forge.ts';
import { membersAmong } from '../repositories/member-accounts.ts';
import { commentIds, forgeCommentId, insertComment } from '../store/comments.ts';
import type { Db, Tx } from '../store/database.ts';
import { lockItem } from '../store/items.ts';
import type { NewRequest } from '../store/requests.ts';
import type { ItemRow } from '../store/tables.ts';

export interface ForgeComment {
  request: Omit<NewRequest, 'starts'>;
  /** Its id among all items' comments. */
  id: string;
  createdAt: string;
}

type Pull = Pick<PullRequest, 'repository' | 'number'>;

/** Those that the item lacks. Anyone's but a member's are dropped here, so they reach no record and no prompt. */
export async function newForgeComments(
  db: Db,
  forge: Forge,
  item: ItemRow,
  comments: ReviewComment[],
): Promise<ForgeComment[]> {
  const known = await commentIds(db, item.id);
  return Array.from(await membersAmong(db, forge, item.factory, comments), ([{ id, text, at }, member]) => ({
    request: { id, kind: 'comment' as const, author: member.name, member: member.id, text },
    id: forgeCommentId(item.id, id),
    createdAt: new Date(at || Date.now()).toISOString(),
  })).filter(({ id }) => !known.has(id));
}

/** Adds them to a thread of the item. It is safe to repeat. */
export async function storeForgeComments(
  tx: Tx,
  item: ItemRow,
  thread: string,
  comments: ForgeComment[],
): Promise<void> {
  for (const {
    request: { author, member, text: body },
    ...known
  } of comments) {
    const comment = { ...known, thread, author, member, body };
    // Comments are ordered by revision, so each takes one.
    await insertComment(tx, await lockItem(tx, item.id), { ...comment, authorKind: 'person', amend: 1 });
  }
}

/** A thread's name has no slash, and at most 100 characters. */
export function threadOfPull({ repository, number }: Pull): string {
  return `${posix.basename(repository).slice(0, 80)}#${number}`;
}
