import type { ItemRef } from '../shared/temporal/contracts.ts';

export function factoryPagePath(factory: string): string {
  return `/factories/${factory}`;
}

export function itemPagePath({ factory, item }: ItemRef): string {
  return `${factoryPagePath(factory)}/items/${item}`;
}

export function batchPagePath(factory: string, batch: string): string {
  return `${factoryPagePath(factory)}/batches/${batch}`;
}

/** `next` is the page to show afterwards, and `code` that of a login link. */
export function loginPagePath(query: { next?: string; code?: string }): string {
  return `/login?${new URLSearchParams(query).toString()}`;
}
