import { readClaim } from '../../store/claims.ts';
import { itemsOfPullRequest } from '../../store/pull-lookup.ts';
import type { Handlers } from '../handler.ts';

export const pullLookupHandlers: Handlers<'GET /v1/pull-requests'> = {
  'GET /v1/pull-requests': async ({ services: { db }, key, factory, query }) => {
    const ownClaim = key.claim === null ? undefined : await readClaim(db, key.claim);
    const items = await itemsOfPullRequest(db, factory, query);
    // An item key learns nothing of another item, not even its number.
    return { item: items.find(({ id }) => !ownClaim || id === ownClaim.item)?.number };
  },
};
