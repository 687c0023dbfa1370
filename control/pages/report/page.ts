import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { MEASURES, measureText } from '../../../shared/evidence/figures.ts';
import type { Trouble } from '../../../shared/schemas/report.ts';
import { allPages } from '../../../shared/client/all-pages.ts';
import { cut } from '../../../shared/text.ts';
import { factoryPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { html, type Html } from '../html.ts';
import { sendPage } from '../layout.ts';
import { details, notes, nothing, options, table } from '../parts.ts';
import { visitorOf, type Visitor } from '../visitor.ts';
import { budgetCard } from './budget.ts';
import { plot } from './plot.ts';

const ROUTE = '/factories/:factory/report';

/** The form sends an empty repository for all of them. */
const Query = z.object({
  since: z.string().default('7d'),
  repository: z
    .string()
    .optional()
    .transform((name) => name || undefined),
});
type Query = z.infer<typeof Query>;

const PERIODS: Record<string, string> = {
  '24h': '24 hours',
  '7d': '7 days',
  '30d': '30 days',
  '90d': '90 days',
  '365d': 'A year',
};

export function addReportPage(pages: FastifyInstance, services: Services): void {
  pages.get(ROUTE, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const query = Query.parse(request.query);
    const report = await visitor.call('GET /v1/report', { query });
    const csv = `${factoryPagePath(visitor.factory.slug)}/report.csv?${new URLSearchParams({ ...query, repository: query.repository ?? '' }).toString()}`;
    const days = table(
      ['Day (UTC)', ...MEASURES.map(({ label }) => label)],
      report.days
        .toReversed()
        .map((day) => [
          html`<time>${day.day}</time>`,
          ...MEASURES.map((measure) => measureText(measure, day)),
        ]),
    );
    const main = html`<div class="title">
        <h1>Report</h1>
        <a class="button" href="${csv}" download>Save as CSV</a>
      </div>
      ${await scopeForm(visitor, query)}
      <div class="plots">${MEASURES.map((measure) => plot(report, measure))}</div>
      ${details('days', 'The figures for each day', days)}
      <div class="troubles">${troubles('checks', report.checks)}${troubles('tests', report.tests)}</div>
      ${await budgetCard(visitor)}`;
    return sendPage(reply, { title: 'Report', section: 'Report', visitor, main });
  });

  pages.get(`${ROUTE}.csv`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const csv = await visitor.call('GET /v1/report/csv', { query: Query.parse(request.query) });
    return reply
      .type('text/csv; charset=utf-8')
      .header('content-disposition', 'attachment; filename="report.csv"')
      .send(csv);
  });
}

async function scopeForm(visitor: Visitor, { since, repository }: Query): Promise<Html> {
  const linked = visitor.permissions.includes('items.write')
    ? await allPages((query) => visitor.call('GET /v1/repositories', { query }))
    : [];
  const names = new Set([...linked.map(({ name }) => name), ...(repository ? [repository] : [])]);
  return html`<form class="search scope">
    <select name="since" aria-label="Period">
      ${options(Object.entries({ ...PERIODS, [since]: PERIODS[since] ?? `Since ${since}` }), since)}
    </select>
    <select name="repository" aria-label="Repository">
      ${options([['', 'All repositories'], ...Array.from(names, (name): [string, string] => [name, name])], repository)}
    </select>
    <button>Show</button>
  </form>`;
}

function troubles(kind: 'checks' | 'tests', worst: Trouble[]): Html {
  const top = Math.max(...worst.map(({ failures, flakes }) => failures + flakes));
  const rows = worst.map(
    ({ repository, name, failures, flakes }) =>
      html`<li>
        <div>
          <bdi>${cut(name, 200)}</bdi>
          ${notes(repository, failures > 0 && `${failures} failed`, flakes > 0 && `${flakes} flaky`)}
          <svg class="share" viewBox="0 0 ${top} 1" preserveAspectRatio="none" aria-hidden="true">
            <rect class="bad" width="${failures}" height="1" />
            <rect class="pending" x="${failures}" width="${flakes}" height="1" />
          </svg>
        </div>
      </li>`,
  );
  return html`<section id="${kind}">
    <h2>The ${kind} that fail or flake most</h2>
    ${
      rows.length > 0
        ? html`<ol class="card flush rows">
            ${rows}
          </ol>`
        : nothing('None failed or flaked.')
    }
  </section>`;
}
