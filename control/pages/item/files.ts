import type { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { ItemParams } from '../../../shared/api/item-routes.ts';
import { notFound } from '../../api/authorize.ts';
import { itemPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { attachmentsOfItem } from '../../store/attachments.ts';
import { findArtifact } from '../../store/evidence.ts';
import { itemId } from '../../store/items.ts';
import { sendPage } from '../layout.ts';
import { visitorOf } from '../visitor.ts';
import { keepsScriptsOffline, reportPage, sendFramedReport } from './report.ts';
import { PLAIN_TEXT, requestedRange, sendUpload, shownAs } from './send-upload.ts';
import { textPage } from './text-artifact.ts';
import { ITEM_ROUTE } from './view.ts';

const IdParams = ItemParams.extend({ id: z.string() });
const Query = z.object({
  download: z.string().optional(),
  framed: z.string().optional(),
  raw: z.string().optional(),
  from: z.coerce.number<number>().int().min(0).default(0),
  scripts: z.string().optional(),
});

/** An item's artifacts, attachments and patches, which anyone may have written. */
export function addFiles(pages: FastifyInstance, services: Services): void {
  pages.get(`${ITEM_ROUTE}/artifacts/:id`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const params = IdParams.parse(request.params);
    const { download, framed, raw, from, scripts } = Query.parse(request.query);
    const ref = { factory: visitor.factory.slug, item: params.item };
    const artifact = await findArtifact(services.db, itemId(ref), params.id);
    const type = artifact && download === undefined ? shownAs(artifact.mediaType) : undefined;
    const isReport = artifact?.mediaType === 'text/html' && download === undefined;
    const range = isReport ? undefined : requestedRange(request.headers.range, artifact?.bytes ?? 0);
    // This call also decides whether the visitor may see it. Nothing is read until the stream is.
    const bytes = await visitor.call('GET /v1/items/:item/artifacts/:id', { params, query: range });
    if (!artifact) throw notFound(`artifact ${params.id}`);

    if (type === PLAIN_TEXT && !isReport && raw === undefined && !range) {
      const read = (offset: number, end: number): Promise<Readable> =>
        visitor.call('GET /v1/items/:item/artifacts/:id', { params, query: { offset, end } });
      const main = await textPage(
        itemPagePath(ref),
        params.item,
        artifact,
        { bytes: artifact.bytes, read },
        from,
      );
      return sendPage(reply, { title: artifact.name, section: 'Work', visitor, main });
    }
    if (isReport && framed !== undefined) return sendFramedReport(reply, bytes);
    if (isReport) {
      const { artifacts } = await visitor.call('GET /v1/items/:item', { params });
      const runsScripts = scripts !== undefined || keepsScriptsOffline(request.headers['user-agent']);
      const main = reportPage(itemPagePath(ref), params.item, artifact, artifacts, runsScripts);
      return sendPage(reply, { title: artifact.name, section: 'Work', visitor, main });
    }
    const { offset, end } = range ?? { offset: 0, end: artifact.bytes };
    reply.header('accept-ranges', 'bytes');
    if (range && offset >= end)
      return reply.status(416).header('content-range', `bytes */${artifact.bytes}`).send();
    if (range) reply.status(206).header('content-range', `bytes ${offset}-${end - 1}/${artifact.bytes}`);
    return sendUpload(reply.header('content-length', end - offset), bytes, artifact.name, type);
  });

  pages.get(`${ITEM_ROUTE}/attachments/:id`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const params = IdParams.parse(request.params);
    const bytes = await visitor.call('GET /v1/items/:item/attachments/:id', { params });
    const all = await attachmentsOfItem(
      services.db,
      itemId({ factory: visitor.factory.slug, item: params.item }),
    );
    const attachment = all.find(({ id }) => id === params.id);
    if (!attachment) throw notFound(`attachment ${params.id}`);
    return sendUpload(
      reply.header('content-length', attachment.bytes),
      bytes,
      attachment.name,
      shownAs(attachment.mediaType),
    );
  });

  pages.get(`${ITEM_ROUTE}/claims/:claim/patch`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const { params, query } = request;
    const bytes = await visitor.call('GET /v1/items/:item/claims/:claim/patch', { params, query });
    return sendUpload(reply, bytes, 'unpushed.patch', PLAIN_TEXT);
  });
}
