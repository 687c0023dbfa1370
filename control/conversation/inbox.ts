import type { Inbox, Message } from '../../shared/schemas/conversation.ts';
import { attachmentsOfItem } from '../store/attachments.ts';
import { plainCommentsBetween } from '../store/comments.ts';
import type { Db } from '../store/database.ts';
import { lastReadRevision, unreadRequests } from '../store/requests.ts';
import type { ClaimRow } from '../store/tables.ts';
import { withAttachments } from './post-comment.ts';

/**
 * The members' requests that no claim has taken, each after the plain comments that came before it. It is empty once
 * the command has ended, since what nobody can act on must start an amend.
 */
export async function readInbox(db: Db, claim: ClaimRow): Promise<Inbox> {
  const attachments = await attachmentsOfItem(db, claim.item);
  const isListening = claim.runsAgent === 1 && claim.pushesClosedAt === null && claim.cancelledAt === null;
  const requests = isListening ? await unreadRequests(db, claim.item) : [];
  const last = requests.at(-1);
  if (!last) return { messages: [], attachments };
  const since = await lastReadRevision(db, claim.item, claim.id);
  const notes = (await plainCommentsBetween(db, claim.item, since, last.revision)).map(
    ({ id, author, body, revision }): Message & { revision: number } => {
      const own = attachments.filter(({ comment }) => comment === id);
      return { id, kind: 'note', author, text: withAttachments(body, own), revision };
    },
  );
  const messages = [...notes, ...requests].sort((one, other) => one.revision - other.revision);
  return { messages: messages.map(({ revision: _order, ...message }) => message), attachments };
}
