import { createHash } from 'node:crypto';
import { allPages } from '../../../shared/client/all-pages.ts';
import type { Claim } from '../../../shared/schemas/claims.ts';
import type { Comment, Item } from '../../../shared/schemas/items.ts';
import { html, type Content, type Html } from '../html.ts';
import type { Visitor } from '../visitor.ts';

export const ITEM_ROUTE = '/factories/:factory/items/:item';

export interface Log {
  claim: string;
  name: string;
  bytes: number;
}

/** What each section of an item's page is made from. */
export interface ItemView {
  visitor: Visitor;
  item: Item;
  /** The path of the item's page. */
  path: string;
  query: Record<string, unknown>;
  /** What an open page sent with its poll. Undefined when a person asked for the page. */
  pageState: string | undefined;
  /** Those of every claim, in the order that they began. */
  logs: Log[];
  /** Oldest first. */
  comments: Comment[];
}

export function allComments(visitor: Visitor, item: number): Promise<Comment[]> {
  return allPages((query) => visitor.call('GET /v1/items/:item/comments', { params: { item }, query }));
}

/** An element's id for a name that a user chose. */
export function anchor(kind: string, name: string): string {
  const isPlain = /^[\w.:-]{1,100}$/.test(name);
  return `${kind}-${isPlain ? name : createHash('sha256').update(name).digest('hex').slice(0, 16)}`;
}

export function logPath(path: string, { claim, name }: Omit<Log, 'bytes'>): string {
  return `${path}/claims/${claim}/logs/${encodeURIComponent(name)}`;
}

export function transcriptPath(path: string, traceId: string): string {
  return `${path}/sessions/${traceId}`;
}

/** Nothing for a log that is not stored, as when its step printed nothing. */
export function logLink(
  { path, logs }: ItemView,
  source: { claim?: string | undefined; log?: string | undefined },
  text: string,
): Content {
  const log = logs.find(({ claim, name }) => claim === source.claim && name === source.log);
  return log && html`<a href="${logPath(path, log)}">${text}</a>`;
}

/** A claim's place among the item's, from 1. */
export function claimNumber({ claims }: Item, claim: string | undefined): number {
  return claims.findIndex(({ id }) => id === claim) + 1;
}

/** The API files a rerun among the amends. */
export function kindOf({ queue, reruns }: Claim): string {
  return reruns === undefined ? queue : `rerun of the ${reruns}`;
}

/** The heading of a page that belongs to an item, with the way back. */
export function subpageHeading(path: string, item: number, title: string): Html {
  return html`<p class="back"><a href="${path}">← Item #${item}</a></p>
    <h1>${title}</h1>`;
}
