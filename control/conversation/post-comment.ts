import type { Comment } from '../../shared/schemas/items.ts';
import { nameOf, recorderOf } from '../accounts/identity.ts';
import { noteMemberRequest } from '../automations/requests.ts';
import { requestText } from '../review/line-comments.ts';
import { attachToComment } from '../store/attachments.ts';
import { commentView, insertComment, type Anchor } from '../store/comments.ts';
import type { Tx } from '../store/database.ts';
import type { StoredKey } from '../store/keys.ts';
import type { ItemRow } from '../store/tables.ts';
import { flag } from '../store/values.ts';

export interface NewComment {
  body: string;
  thread?: string;
  /** Whether it asks the agent. Only a member's can. */
  amend: boolean;
  attachments?: string[];
  anchor?: Anchor | undefined;
  /** The number that the anchor's line has at the current head. */
  current?: number | null;
}

/** Stores a comment, and the request that it makes of the agent. */
export async function postComment(
  tx: Tx,
  item: ItemRow,
  key: StoredKey,
  given: NewComment,
): Promise<Comment> {
  const { body, thread = 'general', amend, anchor, current = null } = given;
  const by = { author: nameOf(key), member: key.member };
  const comment = { ...by, thread, body, amend: flag(amend), authorKind: recorderOf(key) };
  const row = await insertComment(tx, item, comment, anchor);
  const attachments = await attachToComment(tx, item.id, row.id, given.attachments ?? []);
  if (key.member !== null && amend) {
    const text = withAttachments(anchor ? requestText(anchor, thread, body) : body, attachments);
    await noteMemberRequest(tx, item, { ...by, id: row.id, kind: 'comment', text });
  }
  return { ...commentView(row, current), ...(attachments.length > 0 && { attachments }) };
}

/** A comment's text as an agent gets it. */
export function withAttachments(text: string, attachments: { name: string }[]): string {
  return [text, ...attachments.map(({ name }) => `Attached: $OUTERLAYER_ATTACHMENTS/${name}`)].join('\n');
}
