/** Shows how the text in a form's field is read as criteria. `browser/preview.ts` asks again as that is typed. */
import type { FastifyInstance } from 'fastify';
import { counted } from '../../../shared/text.ts';
import { factoryPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { html, type Html } from '../html.ts';
import { badge, notes } from '../parts.ts';
import { visitorOf, type Visitor } from '../visitor.ts';
import { criteriaProblem, OrderForm } from './input.ts';

export function addPreview(pages: FastifyInstance, services: Services): void {
  pages.post('/factories/:factory/criteria-preview', async (request, reply) => {
    const shown = await preview(await visitorOf(services, request), OrderForm.parse(request.body).criteria);
    return reply.type('text/html; charset=utf-8').send(shown.markup);
  });
}

export async function previewBox(visitor: Visitor, text: string): Promise<Html> {
  const url = `${factoryPagePath(visitor.factory.slug)}/criteria-preview`;
  return html`<div id="criteria-preview" class="preview" data-url="${url}">
    ${await preview(visitor, text)}
  </div>`;
}

async function preview(visitor: Visitor, text: string): Promise<Html> {
  const { criteria, problems } = await visitor.call('POST /v1/criteria/preview', { body: { text } });
  if (problems.length > 0) return html`<div class="bad">${criteriaProblem(problems)}</div>`;
  const entries = criteria.map(
    ({ id, text: own, proof }) =>
      html`<li><code>${id}</code> <bdi>${own}</bdi> ${proof && badge(`proof: ${proof}`)}</li>`,
  );
  return entries.length > 0
    ? html`${notes(`Read as ${counted(entries.length, 'criterion', 'criteria')}:`)}
        <ul>
          ${entries}
        </ul>`
    : html``;
}
