import type { FastifyInstance } from 'fastify';
import { queueStateText } from '../../shared/evidence/merge-queue.ts';
import type { MergeQueue, Queues } from '../../shared/schemas/merge-queue.ts';
import { itemPagePath } from '../page-paths.ts';
import type { Services } from '../services.ts';
import { html, type Content, type Html } from './html.ts';
import { sendPage } from './layout.ts';
import { isShown, versionOf } from './live.ts';
import { badge, notes, nothing } from './parts.ts';
import { visitorOf, type Visitor } from './visitor.ts';

export function addQueuesPage(pages: FastifyInstance, services: Services): void {
  pages.get('/factories/:factory/queue', async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const queues = await visitor.call('GET /v1/queues', {});
    const version = versionOf(queues);
    if (isShown(request, version)) return reply.status(204).send();
    const { merges, claims, omitted } = queues;
    const main = html`<h1>Queue</h1>
      ${merges.length > 0 ? merges.map((queue) => mergeQueue(visitor, queue)) : nothing('No item waits to be merged.')}
      <section id="claims" class="part">
        <h2>Claims</h2>
        ${claims.length > 0 ? claimList(visitor, claims) : nothing('No claim is under way.')}
      </section>
      ${omitted > 0 && notes(`${omitted} more wait behind these.`)}`;
    return sendPage(reply, { title: 'Queue', section: 'Queue', visitor, main, version });
  });
}

function mergeQueue(visitor: Visitor, { repository, branch, workflowId, items }: MergeQueue): Html {
  const rows = items.map((one) =>
    row(visitor, one, [`place ${one.place}`, queueStateText(one), `for ${one.by}`], one.state),
  );
  return html`<section class="part">
    <h2>Merging into <bdi>${branch}</bdi> of ${repository}</h2>
    <ol class="card flush rows">
      ${rows}
    </ol>
    ${notes(['Its workflow in Temporal is ', html`<code>${workflowId}</code>`])}
  </section>`;
}

function claimList(visitor: Visitor, claims: Queues['claims']): Html {
  const rows = claims.map((one) => {
    const { queue, place, priority, host, requestedBy, waitingFor, status } = one;
    const details = [
      place && `place ${place}`,
      queue,
      priority !== 'normal' && priority,
      host && `on ${host}`,
      `for ${requestedBy}`,
    ];
    return row(
      visitor,
      one,
      [...details, waitingFor && `waits for: ${waitingFor}`],
      waitingFor ? 'held' : status,
    );
  });
  return html`<ol class="card flush rows">
    ${rows}
  </ol>`;
}

function row(
  { factory }: Visitor,
  { item, title }: { item: number; title: string },
  details: Content[],
  state: string,
): Html {
  return html`<li>
    <div>
      <a href="${itemPagePath({ factory: factory.slug, item })}">${title}</a> ${notes(`#${item}`, ...details)}
    </div>
    ${badge(state)}
  </li>`;
}
