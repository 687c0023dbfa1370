import { z } from 'zod';
import { MAX_BATCH_ITEMS } from '../limits.ts';
import { Heads } from '../schemas/claims.ts';
import { BatchOrder } from '../schemas/item-order.ts';
import { AgentChoices } from '../schemas/settings.ts';
import { Batch, BatchId } from '../schemas/work-list.ts';
import type { Route } from './route.ts';

const BatchParams = z.object({ batch: BatchId });

export const batchRoutes = {
  'POST /v1/batches': {
    summary: 'Make one item for each linked repository that matches, all or none',
    permission: 'items.write',
    body: BatchOrder,
    reply: z.object({ batch: z.string(), items: z.array(z.int()) }),
  },
  'GET /v1/batches/:batch': {
    summary: 'Read the state of each item of a batch',
    permission: 'items.write',
    readOnlyMembers: true,
    params: BatchParams,
    reply: Batch,
  },
  'POST /v1/batches/:batch/builds': {
    summary: "Ask for a build of each of the batch's items that has failed, or is not built",
    permission: 'builds.request',
    params: BatchParams,
    body: z.strictObject({ choices: AgentChoices.default({}) }),
    reply: z.object({ items: z.array(z.int()) }),
  },
  'POST /v1/batches/:batch/merge': {
    summary: 'Put these items of the batch into the merge queue, each at exactly these heads',
    permission: 'pulls.merge',
    params: BatchParams,
    body: z.strictObject({
      items: z.array(z.strictObject({ item: z.int32().positive(), heads: Heads })).max(MAX_BATCH_ITEMS),
    }),
    reply: z.object({
      queued: z.array(z.int()),
      refused: z.array(z.object({ item: z.int(), code: z.string(), reason: z.string() })),
    }),
  },
} satisfies Record<string, Route>;
