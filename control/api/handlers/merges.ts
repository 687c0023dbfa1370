import type { mergeRoutes } from '../../../shared/api/merge-routes.ts';
import type { MergeStatus } from '../../../shared/schemas/merge-queue.ts';
import { authorityOf } from '../../accounts/identity.ts';
import { streamMergeCommits } from '../../merges/candidates.ts';
import { awaitLanding, requestMerge } from '../../merges/request.ts';
import type { Db } from '../../store/database.ts';
import { findQueued } from '../../store/merge-requests.ts';
import { mergesOfItem, mergeView } from '../../store/merges.ts';
import { headsOfItem } from '../../store/heads.ts';
import { queueStatusOf, readQueues } from '../../store/queue-places.ts';
import type { Handlers } from '../handler.ts';

export const mergeHandlers: Handlers<keyof typeof mergeRoutes> = {
  'POST /v1/items/:item/merge': async ({ services, key, item, body: { wait, ...order } }) => {
    const isNew = await requestMerge(services, item, { ...order, ...authorityOf(key) }, wait);
    if (wait && (isNew || (await findQueued(services.db, item.id)))) await awaitLanding(services, item);
    return async (tx) => ({ ...(await mergeStatusOf(tx, item.id)), already: !isNew });
  },

  'GET /v1/items/:item/merge': ({ services, item }) => mergeStatusOf(services.db, item.id),

  'GET /v1/queues': ({ services, factory }) => readQueues(services.db, factory),

  'GET /v1/claims/:claim/merge-commits': ({ services, factory, claim, query }) =>
    streamMergeCommits(services, factory, claim, query.repository),
};

/** The queue is read first, so that an item which lands meanwhile is not taken for one that nobody asked to merge. */
async function mergeStatusOf(db: Db, item: string): Promise<MergeStatus> {
  const status = await queueStatusOf(db, item);
  const heads = await headsOfItem(db, item);
  const merges = (await mergesOfItem(db, item)).filter((merge) =>
    heads.some(({ head }) => head === merge.head),
  );
  return { ...status, merges: merges.map(mergeView) };
}
