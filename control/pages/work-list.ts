import type { FastifyInstance } from 'fastify';
import { itemRoutes } from '../../shared/api/item-routes.ts';
import { MAX_SEARCH_LENGTH, type ItemCounts, type ListFilter } from '../../shared/schemas/work-list.ts';
import { factoryPagePath } from '../page-paths.ts';
import type { Services } from '../services.ts';
import { html, type Content, type Html } from './html.ts';
import { itemRows } from './item-rows.ts';
import { sendPage } from './layout.ts';
import { isShown, versionOf } from './live.ts';
import { newItemPath } from './order/new-item.ts';
import { nothing } from './parts.ts';
import { visitorOf } from './visitor.ts';

const Query = itemRoutes['GET /v1/items'].query;
type Query = ReturnType<typeof Query.parse>;
const DEFAULTS = Query.parse({});

const FILTERS: Record<ListFilter, { label: string; none: string }> = {
  'needs-person': { label: 'Needs a person', none: 'No item needs a person.' },
  failed: { label: 'Failed', none: 'No item has failed.' },
  ready: { label: 'Ready', none: 'No item is ready for review.' },
  building: { label: 'Building', none: 'No item is being built.' },
  running: { label: 'Running', none: 'No claim is running.' },
  queued: { label: 'Queued', none: 'No claim is queued.' },
  merging: { label: 'Merging', none: 'No item is in a merge queue.' },
  'not-built': { label: 'Not built', none: 'No item awaits its first build.' },
  open: { label: 'Open', none: 'No item is open.' },
  merged: { label: 'Merged', none: 'No item is merged.' },
  closed: { label: 'Closed', none: 'No item is closed.' },
  all: { label: 'All', none: 'No items yet.' },
};

export function addWorkList(pages: FastifyInstance, services: Services): void {
  pages.get('/factories/:factory', async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const query = Query.parse(request.query);
    // A search reads every item's text, so an open page repeats it only once some item's state has changed.
    const states = query.search !== '' && versionOf(await visitor.call('GET /v1/item-counts'));
    if (states && isShown(request, states)) return reply.status(204).send();
    const [{ entries, next }, counts] = await Promise.all([
      visitor.call('GET /v1/items', { query }),
      visitor.call('GET /v1/item-counts', { query }),
    ]);
    const version = states || versionOf([entries, next, counts]);
    if (isShown(request, version)) return reply.status(204).send();

    const path = factoryPagePath(visitor.factory.slug);
    const link = (change: Partial<Query>): string =>
      path + queryText({ ...query, after: undefined, ...change });
    const mayCreate = visitor.permissions.includes('items.write');
    const main = html`<div class="title">
        <h1>Work</h1>
        ${mayCreate && html`<a class="button primary" href="${newItemPath(visitor)}">New item</a>`}
      </div>
      ${searchForm(path, query)} ${filters(query, counts, link)}
      ${entries.length > 0 ? itemRows(visitor, entries, 'title') : nothing(whyEmpty(query, counts, link))}
      <div class="paging">
        ${query.after !== undefined && html`<a class="button" href="${link({})}">Newest items</a>`}
        ${next && html`<a class="button" rel="next" href="${link({ after: next })}">Older items</a>`}
      </div>`;
    const title = [query.search, query.state !== 'all' && FILTERS[query.state].label, 'Work']
      .filter(Boolean)
      .join(' · ');
    return sendPage(reply, { title, section: 'Work', visitor, main, version });
  });
}

function queryText(query: Query): string {
  const given = Object.entries(query).filter(([name, value]) => value !== DEFAULTS[name as keyof Query]);
  return given.length > 0
    ? `?${new URLSearchParams(given.map(([name, value]): [string, string] => [name, String(value)])).toString()}`
    : '';
}

function searchForm(path: string, { state, search }: Query): Html {
  return html`<form id="search" class="search" role="search" action="${path}">
    ${state !== 'all' && html`<input type="hidden" name="state" value="${state}" />`}
    <input
      type="search"
      name="search"
      value="${search}"
      maxlength="${MAX_SEARCH_LENGTH}"
      aria-label="Search items"
      placeholder='Words, a "phrase", or #number'
    />
    <button>Search</button>
  </form>`;
}

function filters({ state }: Query, counts: ItemCounts, link: (change: Partial<Query>) => string): Html {
  const links = (Object.keys(FILTERS) as ListFilter[])
    .filter((filter) => filter !== 'building' || filter === state)
    .map(
      (filter) =>
        html`<a href="${link({ state: filter })}" aria-current="${String(filter === state)}"
          >${FILTERS[filter].label}
          <span class="badge ${filter === 'needs-person' && counts[filter] > 0 && 'pending'}"
            >${counts[filter].toLocaleString('en')}</span
          ></a
        >`,
    );
  return html`<nav id="filters" class="filters" aria-label="Filters">${links}</nav>`;
}

function whyEmpty(
  { state, search, after }: Query,
  counts: ItemCounts,
  link: (change: Partial<Query>) => string,
): Content {
  if (after !== undefined) return 'There are no older items.';
  if (search === '') return FILTERS[state].none;
  return counts.all > 0
    ? html`No item here matches "${search}". <a href="${link({ state: 'all' })}">Search all items</a>`
    : html`No item matches "${search}". <a href="${link({ search: '' })}">Clear the search</a>`;
}
