import type { conversationRoutes } from '../../../shared/api/conversation-routes.ts';
import { Refusal } from '../../../shared/errors.ts';
import { MAX_ATTACHMENT_BYTES, MAX_QUESTION_LENGTH } from '../../../shared/limits.ts';
import { nameOf } from '../../accounts/identity.ts';
import { readInbox } from '../../conversation/inbox.ts';
import { postComment } from '../../conversation/post-comment.ts';
import { openQuestion } from '../../conversation/questions.ts';
import { mediaTypeOfUpload } from '../../evidence/artifact-kind.ts';
import { refuseIfClosed } from '../../items/refuse-if-closed.ts';
import { attachmentsOfItem, insertAttachment } from '../../store/attachments.ts';
import { readClaim } from '../../store/claims.ts';
import type { Db } from '../../store/database.ts';
import { questionOf } from '../../store/items.ts';
import type { StoredKey } from '../../store/keys.ts';
import { answerOf } from '../../store/questions.ts';
import { markRead } from '../../store/requests.ts';
import type { ClaimRow } from '../../store/tables.ts';
import { now } from '../../store/values.ts';
import { storeUpload } from '../../uploads/files.ts';
import { notFound } from '../authorize.ts';
import { boundedBody } from '../bounded-body.ts';
import type { Handlers } from '../handler.ts';

/** For this long an answer is left to the `outerlayer ask` that waits for it, so that the agent gets it once. */
const ASKERS_TURN_MS = 3000;

export const conversationHandlers: Handlers<keyof typeof conversationRoutes> = {
  'POST /v1/items/:item/question':
    ({ services, key, body: { text } }) =>
    async (tx, { item }) => {
      const claim = await claimOf(tx, key);
      if (item.unattended === 1 || claim.runsAgent === 0 || (claim.pushesClosedAt ?? claim.cancelledAt)) {
        throw new Refusal(
          409,
          'nobody_to_ask',
          'Nobody can answer a question now. Take the most reasonable reading, and say so in the pull request.',
        );
      }
      const open = questionOf(item);
      if (open?.text.endsWith(text)) return open;
      const whole = open ? `${open.text}\n\n${text}` : text;
      if (whole.length > MAX_QUESTION_LENGTH)
        throw new Refusal(409, 'question_open', 'A long question is open already. Wait for its answer.');
      const { id, createdAt } = await postComment(tx, item, key, { body: text, amend: false });
      const question = { id, text: whole, claim: claim.id, askedAt: open?.askedAt ?? createdAt };
      await openQuestion(services, tx, item, question);
      return question;
    },

  'GET /v1/items/:item/question': async ({ item }) => ({
    question: questionOf(item),
    answer: answerOf(item),
  }),

  'POST /v1/items/:item/answer':
    ({ key, body: { text, question: seen, attachments } }) =>
    (tx, { item }) => {
      requireMember(key, 'answer');
      const open = questionOf(item);
      if (!open) {
        throw new Refusal(
          409,
          'no_question',
          `Item ${item.number} has no open question. To tell its agent something, comment.`,
        );
      }
      if (open.id !== (seen ?? open.id))
        throw new Refusal(
          409,
          'question_changed',
          'The agent has asked more since. Read its question again.',
        );
      return postComment(tx, item, key, { body: text, amend: true, attachments });
    },

  'POST /v1/items/:item/inbox':
    ({ key, body: { only } }) =>
    async (tx) => {
      const claim = await claimOf(tx, key);
      const inbox = await readInbox(tx, claim);
      const messages = inbox.messages.filter(({ id }) => only?.includes(id) ?? true);
      await markRead(
        tx,
        claim,
        messages.map(({ id }) => id),
      );
      return { ...inbox, messages };
    },

  'GET /v1/claims/:claim/inbox': async ({ services, item, claim }) => {
    const inbox = await readInbox(services.db, claim);
    const answer = answerOf(item);
    const isAskersTurn =
      answer !== undefined &&
      answer.at > now(-ASKERS_TURN_MS) &&
      inbox.messages.some(({ id }) => id === answer.message);
    // `item` was read first, so an answer that has come since is among the messages of a question that looks open.
    const hasQuestion = item.question !== null;
    return {
      ...inbox,
      messages: isAskersTurn || hasQuestion ? [] : inbox.messages,
      hasQuestion,
      isAskersTurn,
    };
  },

  'POST /v1/claims/:claim/inbox':
    ({ body }) =>
    (tx, { claim }) =>
      markRead(tx, claim, body.read),

  'POST /v1/items/:item/attachments': async ({ services, key, item: known, query: { name }, body }) => {
    requireMember(key, 'attach a file');
    refuseIfClosed(known);
    const upload = await storeUpload(services, boundedBody(body, MAX_ATTACHMENT_BYTES, 'An attachment'));
    const mediaType = await mediaTypeOfUpload(name, () =>
      services.blobs.read(upload.id, { start: 0, end: upload.bytes }),
    );
    return (tx, { item }) => insertAttachment(tx, item, { ...upload, name, mediaType, author: nameOf(key) });
  },

  'GET /v1/items/:item/attachments/:id': async ({ services: { db, blobs }, item, params }) => {
    const attachment = (await attachmentsOfItem(db, item.id)).find(({ id }) => id === params.id);
    if (!attachment) throw notFound(`attachment ${params.id}`);
    return blobs.read(attachment.id, { start: 0, end: attachment.bytes });
  },
};

function claimOf(db: Db, { claim }: StoredKey): Promise<ClaimRow> {
  if (claim !== null) return readClaim(db, claim);
  throw new Refusal(403, 'forbidden', 'Only a build can do this, with its own key.');
}

function requireMember({ member }: StoredKey, action: string): void {
  if (member === null)
    throw new Refusal(403, 'forbidden', `Only a member can ${action}. Use a member's key.`);
}
