import { whyNoAmend } from '../../automations/why-no-amend.ts';
import { withDeliveries } from '../../conversation/delivery.ts';
import { postComment } from '../../conversation/post-comment.ts';
import { refuseUnreadable } from '../../repositories/unreadable.ts';
import { comparisonFor } from '../../review/comparison.ts';
import { currentNumbers } from '../../review/current-lines.ts';
import { anchorAt, threadOf, withCurrentLines } from '../../review/line-comments.ts';
import { anchorOfThread, listComments } from '../../store/comments.ts';
import type { Handlers } from '../handler.ts';

const NOT_ASKED = 'A comment waits for no answer. To wait for one, use "outerlayer ask".';

export const commentHandlers: Handlers<`${'GET' | 'POST'} /v1/items/:item/comments`> = {
  'GET /v1/items/:item/comments': async ({ services, item, query }) => {
    const { entries, next } = await listComments(services.db, item.id, query);
    const comments = await withCurrentLines(services, item, entries);
    return { entries: await withDeliveries(services.db, item, comments), next };
  },

  'POST /v1/items/:item/comments': async ({
    services,
    key,
    item: known,
    body: { line, thread: named, ...rest },
  }) => {
    const comparison =
      line && (await comparisonFor(services, { item: known, key }, line).catch(refuseUnreadable));
    const anchor =
      line && comparison
        ? await anchorAt(comparison, line)
        : await anchorOfThread(services.db, known.id, named);
    const thread = named ?? (line && anchor ? threadOf(anchor) : 'general');
    const [current = null] = await currentNumbers(services, known, [anchor]);
    return async (tx, { item }) => {
      const posted = await postComment(tx, item, key, { ...rest, thread, anchor, current });
      if (key.member === null) return rest.body.endsWith('?') ? { ...posted, warning: NOT_ASKED } : posted;
      if (!rest.amend) return posted;
      const [shown = posted] = await withDeliveries(tx, item, [posted]);
      return { ...shown, warning: await whyNoAmend(tx, item) };
    };
  },
};
