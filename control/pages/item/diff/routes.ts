import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { ItemParams } from '../../../../shared/api/item-routes.ts';
import { Refusal } from '../../../../shared/errors.ts';
import { itemPagePath } from '../../../page-paths.ts';
import type { Services } from '../../../services.ts';
import { html } from '../../html.ts';
import { sendPage } from '../../layout.ts';
import { redirectWithNotice } from '../../notice.ts';
import { visitorOf } from '../../visitor.ts';
import { survivorsIn } from '../mutants.ts';
import { postedNotice } from '../delivery.ts';
import { ITEM_ROUTE, allComments } from '../view.ts';
import { fileCard, fileId } from './file.ts';
import { addMerge } from './merge.ts';
import { filePart, readFile } from './part.ts';
import { strayDrafts } from './threads.ts';
import { partPath, PartQuery, type FileView } from './view.ts';

const Fields = z.object({
  at: z.string().regex(/^(old|new|thread):./),
  body: z.string(),
  amend: z.string().optional(),
});

export function addChanges(pages: FastifyInstance, services: Services): void {
  addMerge(pages, services);

  pages.get(`${ITEM_ROUTE}/diff`, async (request, reply) => {
    const { view, query } = await fileViewOf(services, request);
    const { visitor, item, path, diff, file } = view;
    const main = html`<h1>Changes to one file</h1>
      <p><a href="${path}${diff.since && '?since=last'}#${fileId(view)}">Back to item ${item}</a></p>
      ${strayDrafts(view)} ${fileCard(view, filePart(view, await readFile(view), query), true)}`;
    return sendPage(reply, { title: `#${item} ${file.path}`, section: 'Work', visitor, main });
  });

  pages.post(`${ITEM_ROUTE}/diff`, async (request, reply) => {
    const { view, query } = await fileViewOf(services, request);
    const { visitor, item, path, file } = view;
    const { at, body, amend } = Fields.parse(request.body);
    const [, side, name] = /^(\w+):(.+)$/.exec(at) ?? [];
    const { repository, head, since } = query;
    const line = {
      repository,
      head,
      since,
      side,
      path: side === 'old' ? file.oldPath : file.path,
      number: Number(name),
    };
    const before = await visitor.call('GET /v1/items/:item', { params: { item } });
    const posted = await visitor.call('POST /v1/items/:item/comments', {
      params: { item },
      body: {
        body: body.replaceAll('\r\n', '\n'),
        amend: amend !== undefined,
        ...(side === 'thread' ? { thread: name } : { line }),
      },
    });
    const { text, tone } = postedNotice(before, posted);
    return redirectWithNotice(reply, partPath(path, query), text, tone);
  });

  pages.get(`${ITEM_ROUTE}/diff.patch`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const params = ItemParams.parse(request.params);
    const patch = await visitor.call('GET /v1/items/:item/diff/patch', { params, query: request.query });
    return reply
      .type('application/octet-stream')
      .header('content-disposition', `attachment; filename="item-${params.item}.patch"`)
      .send(patch);
  });
}

async function fileViewOf(
  services: Services,
  request: FastifyRequest,
): Promise<{ view: FileView; query: PartQuery }> {
  const visitor = await visitorOf(services, request);
  const { item } = ItemParams.parse(request.params);
  const query = PartQuery.parse(request.query);
  const diff = await visitor.call('GET /v1/items/:item/diff', { params: { item }, query });
  const file = diff.files[query.index];
  if (!file) throw new Refusal(404, 'not_found', "This diff has no such file. Open it from the item's page.");
  const path = itemPagePath({ factory: visitor.factory.slug, item });
  const comments = await allComments(visitor, item);
  const survivors = survivorsIn(await visitor.call('GET /v1/items/:item', { params: { item } }), diff);
  return { view: { visitor, item, path, diff, comments, survivors, file, index: query.index }, query };
}
