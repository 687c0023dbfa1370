import pMap from 'p-map';
import type { batchRoutes } from '../../../shared/api/batch-routes.ts';
import { Refusal } from '../../../shared/errors.ts';
import { authorityOf, requirePermissions } from '../../accounts/identity.ts';
import { createBatch, permissionsFor, prepareBatch, refuseOverrides } from '../../backlog/create.ts';
import { readBatch } from '../../backlog/list.ts';
import { requestBuild } from '../../claims/request.ts';
import { queueMerge } from '../../merges/request.ts';
import { itemId, lockItem } from '../../store/items.ts';
import { itemsOfBatch } from '../../store/work-list.ts';
import type { Handlers } from '../handler.ts';

const MERGES_AT_ONCE = 4;

export const batchHandlers: Handlers<keyof typeof batchRoutes> = {
  'POST /v1/batches': async ({ services, key, factory, body }) => {
    requirePermissions(key, permissionsFor(body));
    refuseOverrides(services, body);
    const repositories = await prepareBatch(services, factory, body.each);
    return (tx) => createBatch(tx, factory, body, repositories, authorityOf(key));
  },

  'GET /v1/batches/:batch': ({ services, factory, params }) => readBatch(services, factory, params.batch),

  'POST /v1/batches/:batch/builds':
    ({ key, factory, params, body }) =>
    async (tx) => {
      const { by: requestedBy, member: requester } = authorityOf(key);
      const items: number[] = [];
      for (const id of await itemsOfBatch(tx, factory, params.batch, 'failed', 'not-built')) {
        const item = await lockItem(tx, id);
        await requestBuild(tx, item, { requestedBy, requester }, body.choices);
        items.push(item.number);
      }
      return { items };
    },

  'POST /v1/batches/:batch/merge': async ({ services, key, factory, params, body }) => {
    const own = new Set(await itemsOfBatch(services.db, factory, params.batch, 'all'));
    const stranger = body.items.find(({ item }) => !own.has(itemId({ factory, item })));
    if (stranger)
      throw new Refusal(400, 'bad_request', `Item ${stranger.item} is not in the batch ${params.batch}.`);
    const outcomes = await pMap(
      body.items,
      ({ item, heads }) =>
        queueMerge(services, itemId({ factory, item }), { heads, ...authorityOf(key) }).then(
          () => item,
          (error: unknown) => {
            if (error instanceof Refusal) return { item, code: error.code, reason: error.message };
            throw error;
          },
        ),
      { concurrency: MERGES_AT_ONCE },
    );
    return async () => ({
      queued: outcomes.filter((one) => typeof one === 'number'),
      refused: outcomes.filter((one) => typeof one !== 'number'),
    });
  },
};
