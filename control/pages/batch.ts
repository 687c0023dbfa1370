import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { Refusal } from '../../shared/errors.ts';
import { batchSummary, readyIn } from '../../shared/evidence/standing.ts';
import { BatchId, type Batch } from '../../shared/schemas/work-list.ts';
import { counted, parseJson } from '../../shared/text.ts';
import { batchPagePath } from '../page-paths.ts';
import type { Services } from '../services.ts';
import { html, type Html } from './html.ts';
import { itemRows } from './item-rows.ts';
import { sendPage } from './layout.ts';
import { isShown, versionOf } from './live.ts';
import { redirectWithNotice, type Tone } from './notice.ts';
import { form, hidden, notes, time } from './parts.ts';
import { orRefusal, visitorOf, type Visitor } from './visitor.ts';

const ROUTE = '/factories/:factory/batches/:batch';
const Params = z.object({ batch: BatchId });
/** The items with their heads, as the page showed them. */
const MergeFields = z.object({ items: z.string().transform(parseJson) });

const ACTIONS: Record<
  string,
  (visitor: Visitor, params: object, fields: unknown) => Promise<[string, Tone]>
> = {
  async builds(visitor, params) {
    const { items } = await visitor.call('POST /v1/batches/:batch/builds', { params, body: {} });
    return items.length > 0
      ? [`Asked for ${counted(items.length, 'build')}.`, 'good']
      : ['No item needs a build.', 'pending'];
  },

  async merge(visitor, params, fields) {
    const { queued, refused } = await visitor.call('POST /v1/batches/:batch/merge', {
      params,
      body: MergeFields.parse(fields),
    });
    const [first] = refused;
    const text = `Put ${counted(queued.length, 'item')} into the merge queue.`;
    return first
      ? [`${text} ${refused.length} refused. Item ${first.item}: ${first.reason}`, 'pending']
      : [text, 'good'];
  },
};

export function addBatchPage(pages: FastifyInstance, services: Services): void {
  pages.get(ROUTE, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const batch = await visitor.call('GET /v1/batches/:batch', { params: request.params });
    const version = versionOf([batch, visitor.csrfToken]);
    if (isShown(request, version)) return reply.status(204).send();
    const [first] = batch.items;
    const main = html`<div class="heading">
        <h1><bdi>${batch.title}</bdi> <span class="number">${batch.batch}</span></h1>
        ${notes(`A batch of ${counted(batch.items.length, 'item')}`, first?.schedule && `from the schedule ${first.schedule}`, first && time(first.createdAt))}
      </div>
      <section id="summary" class="card">
        <h2 aria-live="polite">${batchSummary(batch)}</h2>
        <progress
          value="${batch.counts.all - batch.counts.open}"
          max="${batch.counts.all}"
          aria-label="Merged or closed"
        ></progress>
        ${buttons(visitor, batch)}
      </section>
      ${itemRows(visitor, batch.items, 'repository')}`;
    return sendPage(reply, {
      title: `${batch.batch} ${batch.title}`,
      section: 'Work',
      visitor,
      main,
      version,
    });
  });

  for (const [name, act] of Object.entries(ACTIONS)) {
    pages.post(`${ROUTE}/${name}`, async (request, reply) => {
      const visitor = await visitorOf(services, request);
      const params = Params.parse(request.params);
      const done = await orRefusal(act(visitor, params, request.body));
      const [text, tone] = done instanceof Refusal ? [done.message, 'bad' as const] : done;
      return redirectWithNotice(reply, batchPagePath(visitor.factory.slug, params.batch), text, tone);
    });
  }
}

function buttons(visitor: Visitor, batch: Batch): Html {
  const path = batchPagePath(visitor.factory.slug, batch.batch);
  const ready = readyIn(batch);
  const { failed, 'not-built': unbuilt } = batch.counts;
  const merge = [
    hidden('items', JSON.stringify(ready)),
    html`<button class="primary">Merge ${counted(ready.length, 'passing item')}</button>`,
  ];
  const build = html`<button>
    ${unbuilt > 0 ? `Build ${counted(failed + unbuilt, 'item')}` : `Build ${counted(failed, 'failed item')} again`}
  </button>`;
  return html`<div class="actions">
    ${ready.length > 0 && visitor.permissions.includes('pulls.merge') && form(visitor, `${path}/merge`, merge, 'form-merge')}
    ${failed + unbuilt > 0 && visitor.permissions.includes('builds.request') && form(visitor, `${path}/builds`, build, 'form-builds')}
  </div>`;
}
