/** Comments and answers. Unlike a button's, their refusal is a page of its own, which keeps what was typed. */
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { routes } from '../../../shared/api/routes.ts';
import type { Comment, Item } from '../../../shared/schemas/items.ts';
import { itemPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { attach } from '../attachments.ts';
import { filesOf, type SentFile } from '../multipart.ts';
import { redirectWithNotice } from '../notice.ts';
import { visitorOf, type Visitor } from '../visitor.ts';
import { postedNotice } from './delivery.ts';
import { allComments, ITEM_ROUTE } from './view.ts';

const COMMENTS = 'POST /v1/items/:item/comments';

/** A browser sends each line break as CRLF. */
const Text = z
  .string()
  .transform((text) => text.replaceAll('\r\n', '\n'))
  .pipe(routes[COMMENTS].body.shape.body);
const CommentFields = z.object({
  body: Text,
  thread: routes[COMMENTS].body.shape.thread,
  amend: z.string().optional(),
});
const AnswerFields = z.object({ body: Text, question: z.string() });
/** Set by a form at the top of the page, so that the page opens there again. */
const Place = z.object({ top: z.string().optional() });

type Post = (visitor: Visitor, item: Item, fields: unknown, files: SentFile[]) => Promise<Comment>;

/** Each checks its text before it uploads, since the files of a refused comment would stay on the item. */
const POSTS: Record<string, Post> = {
  async comments(visitor, { item }, fields, files) {
    const { amend, ...body } = CommentFields.parse(fields);
    const attachments = await attach(visitor, item, files);
    return visitor.call(COMMENTS, {
      params: { item },
      body: { ...body, amend: amend !== undefined, attachments },
    });
  },

  async answer(visitor, { item, question: open }, fields, files) {
    const { body: text, question } = AnswerFields.parse(fields);
    // With another question, the call is refused, or else it repeats one that has had its effect.
    const attachments = open?.id === question ? await attach(visitor, item, files) : [];
    const posted = await visitor.call('POST /v1/items/:item/answer', {
      params: { item },
      body: { text, question, attachments },
      identity: [item, question, text],
    });
    return (await allComments(visitor, item)).find(({ id }) => id === posted.id) ?? posted;
  },
};

export function addPosting(pages: FastifyInstance, services: Services): void {
  for (const [name, post] of Object.entries(POSTS)) {
    pages.post(`${ITEM_ROUTE}/${name}`, async (request, reply) => {
      const visitor = await visitorOf(services, request);
      const { files, refusal } = filesOf(request);
      if (refusal) throw refusal;
      const item = await visitor.call('GET /v1/items/:item', { params: request.params });
      const comment = await post(visitor, item, request.body, files);
      const { text, tone } = postedNotice(item, comment);
      const path = itemPagePath({ factory: visitor.factory.slug, item: item.item });
      const at = Place.parse(request.body).top === undefined ? `#comment-${comment.id}` : '';
      return redirectWithNotice(reply, path + at, text, tone);
    });
  }
}
