import type { Attachment } from '../../shared/schemas/conversation.ts';
import type { Comment } from '../../shared/schemas/items.ts';
import type { Flag, Json } from './columns.ts';

export interface CommentRow extends Omit<Comment, 'line' | 'delivery' | 'attachments'> {
  /** The `Anchor` of a comment on a line. */
  anchor: Json | null;
  item: string;
  member: string | null;
  amend: Flag;
  revision: number;
}

/**
 * `member` is a member's explicit request for an amend, or their answer to a question. `outside` is one from a
 * Temporal signal, or from a key that is not a member's.
 */
export type RequestKind = 'comment' | 'fail' | 'member' | 'outside';

export interface RequestRow {
  item: string;
  id: string;
  kind: RequestKind;
  author: string;
  member: string | null;
  text: string;
  /** Whether it can still start an amend. */
  starts: Flag;
  /** The claim whose agent was given it. */
  claim: string | null;
  revision: number;
  /** The order among requests of the same revision. */
  place: number;
}

/** `id` is the key of its blob. */
export interface AttachmentRow extends Omit<Attachment, 'comment'> {
  item: string;
  comment: string | null;
  revision: number;
}

export interface ConversationTables {
  comments: CommentRow;
  requests: RequestRow;
  attachments: AttachmentRow;
}
