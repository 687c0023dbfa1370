import type { ItemRef } from '../temporal/contracts.ts';

export function itemPagePath({ factory, item }: ItemRef): string {
  return `/factories/${factory}/items/${item}`;
}
