import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { budgetText } from '../../../shared/evidence/figures.ts';
import { factoryPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { dollarsField, dollarsText, readDollars } from '../fields.ts';
import { html, type Html } from '../html.ts';
import { redirectWithNotice } from '../notice.ts';
import { form } from '../parts.ts';
import { visitorOf, type Visitor } from '../visitor.ts';

const Fields = z.object({ dailyUsd: z.string() });

export function addBudgetForm(pages: FastifyInstance, services: Services): void {
  pages.post('/factories/:factory/budget', async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const path = `${factoryPagePath(visitor.factory.slug)}/report#budget`;
    const { usd, problem } = readDollars(Fields.parse(request.body).dailyUsd);
    if (problem !== undefined) return redirectWithNotice(reply, path, `Nothing was saved. ${problem}`, 'bad');
    await visitor.call('PUT /v1/budget', { body: { dailyUsd: usd } });
    return redirectWithNotice(reply, path, 'Saved.');
  });
}

export async function budgetCard(visitor: Visitor): Promise<Html> {
  const budget = await visitor.call('GET /v1/budget');
  const { dailyUsd, spentUsd } = budget;
  const about = {
    name: 'dailyUsd',
    label: 'Daily budget, in US dollars',
    hint: 'Past it, no new agent starts. Leave it empty for none.',
  };
  const fields = [
    dollarsField(about, dollarsText(dailyUsd)),
    html`<div class="actions"><button>Save</button></div>`,
  ];
  return html`<section id="budget">
    <h2>The daily budget</h2>
    <div class="card">
      <div>${budgetText(budget)}</div>
      ${dailyUsd !== null && html`<progress value="${spentUsd}" max="${dailyUsd || spentUsd}" aria-label="Spent"></progress>`}
      ${visitor.permissions.includes('factory.admin') && form(visitor, `${factoryPagePath(visitor.factory.slug)}/budget`, fields, 'form-budget')}
    </div>
  </section>`;
}
