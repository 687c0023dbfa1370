import { z } from 'zod';
import { Claim } from './claims.ts';
import { Priority } from './item-order.ts';
import { Merge } from './review.ts';

/** An item in the merge queue. */
export const QueuePlace = z.object({
  /** From 1. With several repositories, its place in the longest of their queues. */
  place: z.int(),
  /** A `failed` item keeps its place until those ahead have landed, since the failure may be theirs. */
  state: z.enum(['waiting', 'checking', 'passed', 'failed', 'landing']),
  /** The items ahead that it is checked with, besides the base. */
  with: z.array(z.int()),
  /** The id of the claim that checks it. */
  claim: z.string().optional(),
  /** Who asked for the merge. */
  by: z.string(),
});
export type QueuePlace = z.infer<typeof QueuePlace>;

/** Why an item left the queue without landing. */
export const LeftQueue = z.object({ code: z.string(), reason: z.string() });
export type LeftQueue = z.infer<typeof LeftQueue>;

/** How the newest request to merge an item stands. With neither `queued` nor `leftQueue`, nothing is pending. */
export const MergeStatus = z.object({
  merges: z.array(Merge),
  queued: QueuePlace.optional(),
  leftQueue: LeftQueue.optional(),
});
export type MergeStatus = z.infer<typeof MergeStatus>;

const Titled = z.object({ item: z.int(), title: z.string() });

export const MergeQueue = z.object({
  repository: z.string(),
  branch: z.string(),
  workflowId: z.string(),
  /** The next to land comes first. */
  items: z.array(QueuePlace.extend(Titled.shape)),
});
export type MergeQueue = z.infer<typeof MergeQueue>;

export const Queues = z.object({
  /** The running ones, then the waiting ones by their `place`, from 1, and then the held ones, with `waitingFor`. */
  claims: z.array(
    Claim.pick({
      id: true,
      queue: true,
      status: true,
      requestedBy: true,
      host: true,
      waitingFor: true,
    }).extend({
      ...Titled.shape,
      priority: Priority,
      place: z.int().optional(),
    }),
  ),
  merges: z.array(MergeQueue),
  /** How many entries are left out, since each list has its first 200. The list of items pages through all. */
  omitted: z.int(),
});
export type Queues = z.infer<typeof Queues>;
