import type { Comment } from '../../shared/schemas/items.ts';
import type { CommentLine } from '../../shared/schemas/review.ts';
import type { Db, Tx } from './database.ts';
import { readPage, type Page, type PageRequest } from './paging.ts';
import { rowsIn } from './rows.ts';
import type { CommentRow, ItemRow } from './tables.ts';
import { newId, now, sha256 } from './values.ts';

const MAX_READ_TO_AGENT = 100;
const MAX_NOTES = 10;

/** A line as a comment's author saw it. `blob` is the id of the file's content then. */
export type Anchor = Omit<CommentLine, 'current'> & { blob: string };

/** Ignores a comment whose id is given, and stored already. */
export async function insertComment(
  tx: Tx,
  item: ItemRow,
  comment: Omit<CommentRow, 'id' | 'item' | 'anchor' | 'revision' | 'createdAt'> &
    Partial<Pick<CommentRow, 'id' | 'createdAt'>>,
  anchor?: Anchor,
): Promise<CommentRow> {
  const row = {
    id: newId(),
    createdAt: now(),
    ...comment,
    item: item.id,
    anchor: anchor ? JSON.stringify(anchor) : null,
    revision: item.revision,
  };
  await tx
    .insertInto('comments')
    .values(row)
    .onConflict((same) => same.column('id').doNothing())
    .execute();
  return row;
}

/** A remark of the control plane's own, which asks no agent. */
export async function insertSystemComment(tx: Tx, item: ItemRow, body: string): Promise<void> {
  const author = { author: 'outerlayer', authorKind: 'system', member: null } as const;
  await insertComment(tx, item, { ...author, thread: 'general', amend: 0, body });
}

/** A forge's id is not unique among the items. */
export function forgeCommentId(item: string, idOnForge: string): string {
  return sha256(`${item} ${idOnForge}`).slice(0, 32);
}

/** The ids that the comment may have which made this request: it was posted here, or on a forge. */
export function commentIdsOf(item: string, request: string): string[] {
  return [request, forgeCommentId(item, request)];
}

/** The newest of what members and builds wrote, newest first. */
export function newestComments(db: Db, item: string): Promise<CommentRow[]> {
  return rowsIn(db, 'comments', { item })
    .selectAll()
    .where('authorKind', '!=', 'system')
    .orderBy('revision', 'desc')
    .limit(MAX_READ_TO_AGENT)
    .execute();
}

/** The members' comments that asked no agent, and lie between two revisions. */
export function plainCommentsBetween(
  db: Db,
  item: string,
  after: number,
  before: number,
): Promise<CommentRow[]> {
  return rowsIn(db, 'comments', { item, authorKind: 'person', amend: 0 })
    .selectAll()
    .where('revision', '>', after)
    .where('revision', '<', before)
    .orderBy('revision', 'desc')
    .limit(MAX_NOTES)
    .execute();
}

/** The item's newest comment, if it was made after the claim's command began. */
export function lastCommentOfCommand(db: Db, item: string, claim: string): Promise<CommentRow | undefined> {
  return rowsIn(db, 'comments', { item })
    .selectAll()
    .where('revision', '>', rowsIn(db, 'stages', { claim, name: 'command' }).select('revision'))
    .orderBy('revision', 'desc')
    .limit(1)
    .executeTakeFirst();
}

export async function commentIds(db: Db, item: string): Promise<Set<string>> {
  return new Set((await rowsIn(db, 'comments', { item }).select('id').execute()).map(({ id }) => id));
}

export function listComments(db: Db, item: string, page: PageRequest): Promise<Page<CommentRow>> {
  const comments = db.selectFrom('comments').selectAll().where('item', '=', item);
  return readPage(comments, { column: 'revision', type: 'integer' }, page, (row) => row);
}

/** The line that the thread is on, if it began on one. The general thread is on none. */
export async function anchorOfThread(
  db: Db,
  item: string,
  thread: string | undefined,
): Promise<Anchor | undefined> {
  if (thread === undefined || thread === 'general') return undefined;
  const first = await rowsIn(db, 'comments', { item, thread })
    .select('anchor')
    .orderBy('revision')
    .limit(1)
    .executeTakeFirst();
  return first && anchorOf(first);
}

export function anchorOf({ anchor }: Pick<CommentRow, 'anchor'>): Anchor | undefined {
  return anchor === null ? undefined : (JSON.parse(anchor) as Anchor);
}

/** `current` is the number that its line has at the current head. */
export function commentView(row: CommentRow, current: number | null): Comment {
  const { id, thread, author, authorKind, body, createdAt } = row;
  const comment = { id, thread, author, authorKind, body, createdAt };
  const anchor = anchorOf(row);
  if (!anchor) return comment;
  const { blob: _blob, ...line } = anchor;
  return { ...comment, line: { ...line, current } };
}
