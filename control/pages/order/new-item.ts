import type { FastifyInstance, FastifyReply } from 'fastify';
import pMap from 'p-map';
import { Refusal } from '../../../shared/errors.ts';
import type { BatchOrder, CommonOrder } from '../../../shared/schemas/item-order.ts';
import { counted } from '../../../shared/text.ts';
import { batchPagePath, factoryPagePath, itemPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { attach, filesField } from '../attachments.ts';
import { html } from '../html.ts';
import { sendPage } from '../layout.ts';
import { filesOf } from '../multipart.ts';
import { redirectWithNotice } from '../notice.ts';
import { form } from '../parts.ts';
import { orRefusal, visitorOf, type Visitor } from '../visitor.ts';
import {
  agentFields,
  box,
  card,
  linkedNames,
  NO_REPOSITORY,
  placeFields,
  refactorField,
  textFields,
  turnFields,
  type Shown,
} from './fields.ts';
import { OrderForm, readPlacedOrder } from './input.ts';

const ROUTE = '/factories/:factory/new-item';

/** What a form has made, and how to build that. */
interface Made {
  words: string;
  path: string;
  items: number[];
  build: () => Promise<unknown>;
}

export function newItemPath({ factory }: Visitor): string {
  return `${factoryPagePath(factory.slug)}/new-item`;
}

export function addNewItemPage(pages: FastifyInstance, services: Services): void {
  pages.get(ROUTE, async (request, reply) =>
    show(reply, {
      visitor: await visitorOf(services, request),
      typed: OrderForm.parse({ build: 'on' }),
      problems: {},
    }),
  );

  pages.post(ROUTE, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const shown = { visitor, typed: OrderForm.parse(request.body), problems: {} };
    const { files, refusal } = filesOf(request);
    if (refusal) return show(reply.status(refusal.status), shown, refusal.message);
    const again = files.length > 0 ? ' Attach the files again.' : '';
    const read = readPlacedOrder(shown.typed);
    if ('problems' in read)
      return show(reply.status(400), { ...shown, ...read }, `Correct the marked fields.${again}`);

    // A build that waits for files is asked for once they are in.
    const buildsLater = read.value.build && files.length > 0;
    const order = { ...read.value, build: read.value.build && !buildsLater };
    const made = await orRefusal('each' in order ? makeBatch(visitor, order) : makeItem(visitor, order));
    if (made instanceof Refusal) return show(reply.status(made.status), shown, made.message + again);
    const attaching = pMap(made.items, (item) => attach(visitor, item, files), { concurrency: 1 });
    const done = await orRefusal(attaching.then(() => buildsLater && made.build()));
    if (done instanceof Refusal)
      return redirectWithNotice(
        reply,
        made.path,
        `Made ${made.words}, but asked for no build. ${done.message}`,
        'pending',
      );
    const builds = made.items.length > 1 ? 'their builds' : 'its build';
    return redirectWithNotice(
      reply,
      made.path,
      `Made ${made.words}${read.value.build ? `, and asked for ${builds}` : ''}.`,
    );
  });
}

async function makeItem(visitor: Visitor, body: CommonOrder & { repository: string }): Promise<Made> {
  const { item } = await visitor.call('POST /v1/items', { body });
  return {
    words: `item ${item}`,
    path: itemPagePath({ factory: visitor.factory.slug, item }),
    items: [item],
    build: () => visitor.call('POST /v1/items/:item/builds', { params: { item }, query: body.choices }),
  };
}

async function makeBatch(visitor: Visitor, body: BatchOrder): Promise<Made> {
  const { batch, items } = await visitor.call('POST /v1/batches', { body });
  return {
    words: `a batch of ${counted(items.length, 'item')}`,
    path: batchPagePath(visitor.factory.slug, batch),
    items,
    build: () =>
      visitor.call('POST /v1/batches/:batch/builds', { params: { batch }, body: { choices: body.choices } }),
  };
}

async function show(reply: FastifyReply, shown: Shown, refusal?: string): Promise<FastifyReply> {
  const { visitor } = shown;
  const repositories = await linkedNames(visitor);
  const hint = 'What you leave empty comes from the repository or the runner.';
  const fields = [
    card(placeFields(shown, repositories), await textFields(shown), refactorField(shown)),
    card(turnFields(shown)),
    visitor.permissions.includes('builds.request') &&
      card(box(shown, { name: 'build', label: 'Build now', hint }), agentFields(shown)),
    visitor.permissions.includes('comments.write') && card(filesField('files')),
    html`<button class="primary">Create item</button>`,
  ];
  const main = [
    html`<h1>New item</h1>`,
    refusal && html`<p role="alert">No item was made. ${refusal}</p>`,
    repositories.length === 0 && NO_REPOSITORY,
    (repositories.length > 0 || refusal) && form(visitor, newItemPath(visitor), fields, undefined, 'files'),
  ];
  return sendPage(reply, { title: 'New item', section: 'Work', visitor, main, keepsDrafts: true });
}
