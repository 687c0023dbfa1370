import { z } from 'zod';
import { MAX_ATTACHMENT_BYTES, MAX_QUESTION_LENGTH } from '../limits.ts';
import { Name } from '../schemas/accounts.ts';
import { Answer, Attachment, Inbox, Question } from '../schemas/conversation.ts';
import { Comment } from '../schemas/items.ts';
import { Body } from '../schemas/item-order.ts';
import { AttachmentIds, ItemParams } from './item-routes.ts';
import { BYTES, Done, type Route } from './route.ts';
import { ClaimParams } from './runner-routes.ts';

const MessageIds = z.array(z.string().max(300)).max(1000);

export const conversationRoutes = {
  'POST /v1/items/:item/question': {
    summary: 'From a build, ask the members a question. One that is still open is added to',
    permission: 'comments.write',
    params: ItemParams,
    body: z.strictObject({ text: z.string().trim().min(1).max(MAX_QUESTION_LENGTH) }),
    reply: Question,
  },
  'GET /v1/items/:item/question': {
    summary: 'Read the open question, or else the answer to the last one',
    permission: 'items.read',
    params: ItemParams,
    reply: z.object({ question: Question.optional(), answer: Answer.optional() }),
  },
  'POST /v1/items/:item/answer': {
    summary: "Answer the item's open question",
    permission: 'comments.write',
    params: ItemParams,
    body: z.strictObject({
      text: Body.trim().min(1),
      /** The id of the question that the member read. The answer is refused if another has followed. */
      question: Name.optional(),
      attachments: AttachmentIds,
    }),
    reply: Comment,
  },
  'POST /v1/items/:item/inbox': {
    summary: 'From a build, take the unread comments, which marks them as read',
    permission: 'comments.write',
    params: ItemParams,
    body: z.strictObject({ only: MessageIds.optional() }),
    reply: Inbox,
  },
  'GET /v1/claims/:claim/inbox': {
    summary: "Read the comments that the claim's agent lacks, and whether its question is open",
    permission: 'claims.run',
    params: ClaimParams,
    reply: Inbox.extend({
      hasQuestion: z.boolean(),
      isAskersTurn: z.boolean().describe('The messages are held back for a moment, so ask again'),
    }),
  },
  'POST /v1/claims/:claim/inbox': {
    summary: 'Report that the agent has these comments',
    permission: 'claims.run',
    params: ClaimParams,
    body: z.strictObject({ read: MessageIds }),
    reply: Done,
  },
  'POST /v1/items/:item/attachments': {
    summary: 'Upload a file for the agent. A comment can then name it',
    permission: 'comments.write',
    params: ItemParams,
    query: z.object({ name: z.string().min(1).max(255) }),
    body: BYTES,
    maxBytes: MAX_ATTACHMENT_BYTES,
    reply: Attachment,
  },
  'GET /v1/items/:item/attachments/:id': {
    summary: 'Download an attachment',
    permission: 'items.read',
    params: ItemParams.extend({ id: Name }),
    reply: BYTES,
  },
} satisfies Record<string, Route>;
