import { Refusal } from '../../../shared/errors.ts';
import { readClaim } from '../../store/claims.ts';
import { itemsOfPullRequest, ownNameOf } from '../../store/pull-lookup.ts';
import type { Handlers } from '../handler.ts';

export const pullLookupHandlers: Handlers<'GET /v1/pull-requests'> = {
  'GET /v1/pull-requests': async ({ services: { db }, key, factory, query }) => {
    const ownClaim = key.claim === null ? undefined : await readClaim(db, key.claim);
    const repository = query.repository && (await ownNameOf(db, factory, query.repository));
    // An item key learns nothing of another item, not even its number.
    const items = (await itemsOfPullRequest(db, factory, { ...query, repository })).filter(
      ({ id }) => !ownClaim || id === ownClaim.item,
    );
    const repositories = [...new Set(items.map((item) => item.repository))];
    if (repositories.length > 1) {
      throw new Refusal(
        400,
        'several_pull_requests',
        `${repositories.join(' and ')} each have such a pull request. Name one with --repo.`,
      );
    }
    return { item: items[0]?.number };
  },
};
