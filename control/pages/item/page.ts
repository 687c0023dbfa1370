import type { FastifyInstance } from 'fastify';
import type { Item } from '../../../shared/schemas/items.ts';
import { itemPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { html, type Content, type Html } from '../html.ts';
import { sendPage } from '../layout.ts';
import { isShown, pageStateIn, versionOf, withPageState } from '../live.ts';
import { visitorOf, type Visitor } from '../visitor.ts';
import { artifactsSection } from './artifacts.ts';
import { checksSection } from './checks.ts';
import { claimsSection } from './claims.ts';
import { conversationSection } from './conversation.ts';
import { costSection } from './cost.ts';
import { criteriaSection } from './criteria.ts';
import { descriptionSection } from './description.ts';
import { looksOf, pageStateOf } from './diff/looks.ts';
import { changesSection } from './diff/section.ts';
import { heading } from './heading.ts';
import { questionBox } from './question.ts';
import { runningSection } from './running.ts';
import { verdictBox } from './verdict.ts';
import { allComments, ITEM_ROUTE, type ItemView, type Log } from './view.ts';

interface Section {
  id: string;
  title: string;
  /** A section with nothing to show returns false, and is left out. */
  render: (view: ItemView) => Content | Promise<Content>;
}

const SECTIONS: Section[] = [
  { id: 'criteria', title: 'Criteria', render: criteriaSection },
  { id: 'checks', title: 'Checks', render: checksSection },
  { id: 'description', title: 'Description', render: descriptionSection },
  { id: 'changes', title: 'Changes', render: changesSection },
  { id: 'artifacts', title: 'Artifacts', render: artifactsSection },
  { id: 'conversation', title: 'Conversation', render: conversationSection },
  { id: 'claims', title: 'Claims', render: claimsSection },
  { id: 'cost', title: 'Cost', render: costSection },
];

/** While a claim is live, its durations and what it waits for change with no write to the item. */
const LIVE_CLAIM_REFRESH_MS = 5000;

export function addItemPage(pages: FastifyInstance, services: Services): void {
  pages.get<{ Querystring: ItemView['query'] }>(ITEM_ROUTE, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const { params, query } = request;
    // Read before the item, so that the page is never older than its version.
    const records = await visitor.call('GET /v1/items/:item/version', { params });
    const tick = records.hasLiveClaim && Math.floor(Date.now() / LIVE_CLAIM_REFRESH_MS);
    const version = versionOf([records.version, tick, visitor.csrfToken, visitor.permissions]);
    if (isShown(request, version)) return reply.status(204).send();

    const item = await visitor.call('GET /v1/items/:item', { params });
    const path = itemPagePath({ factory: visitor.factory.slug, item: item.item });
    const logs = await logsOf(visitor, item);
    const comments = await allComments(visitor, item.item);
    const view = { visitor, item, path, query, pageState: pageStateIn(request), logs, comments };
    return sendPage(reply, {
      title: `#${item.item} ${item.title}`,
      section: 'Work',
      visitor,
      main: await itemMain(view),
      keepsDrafts: true,
      version: withPageState(version, pageStateOf(await looksOf(view))),
    });
  });
}

async function logsOf(visitor: Visitor, { item, claims }: Item): Promise<Log[]> {
  const all: Log[] = [];
  for (const { id: claim } of claims.filter(({ host }) => host !== undefined)) {
    const { logs } = await visitor.call('GET /v1/items/:item/claims/:claim/logs', {
      params: { item, claim },
    });
    all.push(...logs.map((log) => ({ ...log, claim })));
  }
  return all;
}

async function itemMain(view: ItemView): Promise<Html> {
  const rendered = await Promise.all(
    SECTIONS.map(async (one) => ({ ...one, content: await one.render(view) })),
  );
  const sections = rendered.filter(({ content }) => content);
  return html`${heading(view)} ${questionBox(view)} ${await verdictBox(view)} ${await runningSection(view)}
    <nav id="contents" class="contents" aria-label="On this page">
      ${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}
    </nav>
    ${sections.map(
      ({ id, title, content }) =>
        html`<section id="${id}" class="part">
          <h2>${title}</h2>
          ${content}
        </section>`,
    )}`;
}
