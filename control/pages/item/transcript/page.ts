import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { ItemParams } from '../../../../shared/api/item-routes.ts';
import type { Item, Session } from '../../../../shared/schemas/items.ts';
import { notFound } from '../../../api/authorize.ts';
import { itemPagePath } from '../../../page-paths.ts';
import type { Services } from '../../../services.ts';
import { itemId } from '../../../store/items.ts';
import { findSession } from '../../../store/sessions.ts';
import { html, type Content } from '../../html.ts';
import { sendPage } from '../../layout.ts';
import { isShown, versionOf } from '../../live.ts';
import { notes, nothing, time } from '../../parts.ts';
import { visitorOf } from '../../visitor.ts';
import { sendUpload } from '../send-upload.ts';
import { talkingClaim } from '../situation.ts';
import { ITEM_ROUTE, subpageHeading, transcriptPath } from '../view.ts';
import { entryRenderer } from './entries.ts';
import { ownerOf } from './names.ts';
import { readPicture, readTranscript } from './read.ts';

const Params = ItemParams.extend({ id: z.string() });
const PictureParams = Params.extend({ key: z.string().regex(/^\d{1,12}-\d{1,6}-\d{1,6}$/) });
const Query = z.object({
  from: z.coerce.number<number>().int().min(0).default(0),
  raw: z.string().optional(),
});

export function addTranscriptPage(pages: FastifyInstance, services: Services): void {
  pages.get(`${ITEM_ROUTE}/sessions/:id`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const params = Params.parse(request.params);
    const { from, raw } = Query.parse(request.query);
    const records = await visitor.call('GET /v1/items/:item/version', { params });
    const ref = { factory: visitor.factory.slug, item: params.item };
    // The item changes with each line of a log, and the transcript far less often.
    const session = await findSession(services.db, itemId(ref), params.id);
    const version = versionOf([session?.copyId, session?.bytes, records.hasLiveClaim]);
    if (isShown(request, version)) return reply.status(204).send();
    const bytes = await visitor.call('GET /v1/items/:item/sessions/:id/transcript', {
      params,
      query: { offset: from },
    });
    if (raw !== undefined) return sendUpload(reply, bytes, `${params.id}.jsonl`, undefined);

    const { entries, next } = await readTranscript(bytes, from);
    const item = await visitor.call('GET /v1/items/:item', { params });
    const own = item.sessions.find(({ traceId }) => traceId === params.id);
    if (!own) throw notFound(`session ${params.id}`);
    const path = itemPagePath(ref);
    const title = `Transcript of ${ownerOf(item, own)}`;
    const isRunning = next === undefined && own.claim !== undefined && own.claim === talkingClaim(item)?.id;
    const render = entryRenderer(entries, { url: transcriptPath(path, params.id), place: 'page', isRunning });
    const main = [
      subpageHeading(path, params.item, title),
      notes(
        own.agent,
        own.savedAt && time(own.savedAt),
        ...otherParts(item, path, own),
        html`<code>${params.id}</code>`,
        from > 0 && html`<a href="?">Start</a>`,
        html`<a href="?raw">Download</a>`,
      ),
      entries.length > 0
        ? html`<div id="transcript" class="transcript">${entries.map(render)}</div>`
        : nothing(
            'The transcript has no message in a format that is known here. The download has all of it.',
          ),
      next !== undefined && html`<p><a href="?from=${next}">Later messages</a></p>`,
    ];
    // Only the last page can grow.
    const live = next === undefined && records.hasLiveClaim && { version };
    return sendPage(reply, {
      title: `${title} of #${params.item}`,
      section: 'Work',
      visitor,
      main,
      ...live,
    });
  });

  pages.get(`${ITEM_ROUTE}/sessions/:id/pictures/:key`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const { key, ...params } = PictureParams.parse(request.params);
    const [offset, place = 0, at = 0] = key.split('-').map(Number);
    const bytes = await visitor.call('GET /v1/items/:item/sessions/:id/transcript', {
      params,
      query: { offset },
    });
    const picture = await readPicture(bytes, place, at);
    if (!picture) throw notFound('such picture in this transcript');
    const { mediaType, data } = picture;
    return sendUpload(
      reply,
      Readable.from([Buffer.from(data, 'base64')]),
      mediaType.replace('/', '.'),
      mediaType,
    );
  });
}

/** A session that was resumed is stored in parts, each with only its own turns. */
function otherParts(item: Item, path: string, own: Session): Content[] {
  return item.sessions.flatMap((other) => {
    const relation =
      other.traceId === own.continues ? 'Goes on from' : other.continues === own.traceId && 'Resumed by';
    return relation
      ? html`<a href="${transcriptPath(path, other.traceId)}">${relation} ${ownerOf(item, other)}</a>`
      : [];
  });
}
