import pMap from 'p-map';
import type { RouteName } from '../../../shared/api/routes.ts';
import { nameOf } from '../../accounts/identity.ts';
import { cancelClaims, requestBuild } from '../../claims/request.ts';
import { claimView } from '../../evidence/views.ts';
import { isMerged } from '../../store/items.ts';
import { findQueued } from '../../store/merge-requests.ts';
import { logsOfClaim } from '../../store/logs.ts';
import { sizeOfLog } from '../../uploads/logs.ts';
import { notFound } from '../authorize.ts';
import { rangeIn } from '../byte-range.ts';
import type { Handlers } from '../handler.ts';

const SIZES_AT_ONCE = 8;
const NO_MEMBER_WARNING =
  "No member asked for this build, so it can neither fetch nor push, and it will fail. Ask with a member's key.";
const MERGED_WARNING =
  'The item is merged, so this build starts new work that needs a merge of its own. To stop it, run "outerlayer work cancel".';

export const claimHandlers: Handlers<
  Extract<
    RouteName,
    `${string} /v1/items/:item/${'builds' | 'cancel' | `claims/:claim${'' | `/logs${string}`}`}`
  >
> = {
  'POST /v1/items/:item/builds':
    ({ key, query: { fresh, ...choices } }) =>
    async (tx, { item }) => {
      const wasMerged = item.state === 'open' && (await isMerged(tx, item.id));
      const by = { requestedBy: nameOf(key), requester: key.member };
      const claim = await requestBuild(tx, item, { ...by, fresh: fresh === 'true' || undefined }, choices);
      return {
        ...(await claimView(tx, item, claim)),
        warning: claim.requester === null ? NO_MEMBER_WARNING : wasMerged ? MERGED_WARNING : undefined,
      };
    },

  'POST /v1/items/:item/cancel':
    ({ key }) =>
    async (tx, { item }) => {
      const { state } = (await findQueued(tx, item.id)) ?? {};
      const merge = state && (state === 'landing' ? state : 'cancelled');
      const claims = await cancelClaims(tx, item, nameOf(key));
      return { claims: await Promise.all(claims.map((claim) => claimView(tx, item, claim))), merge };
    },

  'GET /v1/items/:item/claims/:claim': ({ services, item, claim }) => claimView(services.db, item, claim),

  'GET /v1/items/:item/claims/:claim/logs': async ({ services, claim }) => ({
    logs: await pMap(
      await logsOfClaim(services.db, claim.id),
      async (log) => ({ name: log.name, bytes: await sizeOfLog(services, claim, log) }),
      { concurrency: SIZES_AT_ONCE },
    ),
  }),

  'GET /v1/items/:item/claims/:claim/logs/:name': async ({ services, claim, params, query }) => {
    const log = (await logsOfClaim(services.db, claim.id)).find(({ name }) => name === params.name);
    if (!log) throw notFound(`log ${params.name} of this claim`);
    return services.blobs.read(log.id, rangeIn(await sizeOfLog(services, claim, log), query));
  },
};
