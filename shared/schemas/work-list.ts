import { z } from 'zod';
import { LIST_FILTERS, LIST_STATES } from '../list-filters.ts';
import { Claim, Heads } from './claims.ts';
import { Item, ItemSummary, PullRequest } from './items.ts';

export const ListState = z.enum(LIST_STATES);
export type ListState = z.infer<typeof ListState>;

export const ListFilter = z.enum(LIST_FILTERS);
export type ListFilter = z.infer<typeof ListFilter>;

export const MAX_SEARCH_LENGTH = 256;

export const BatchId = z.string().regex(/^b\d{1,9}$/, "expected a batch's id, such as b12");

export const ItemSearch = z.object({
  /** Words and "quoted phrases" that must all be in the title, the description or the repository's name; or an item's number. */
  search: z.string().trim().max(MAX_SEARCH_LENGTH).default(''),
  batch: BatchId.optional(),
});
export type ItemSearch = z.infer<typeof ItemSearch>;

/** Why work on an item has come to a stop short of a pass. */
export const Cause = z.object({
  kind: z.enum(['checks-failed', 'claim-failed', 'cancelled', 'no-change', 'blocked']),
  text: z.string(),
});
export type Cause = z.infer<typeof Cause>;

export const ListedItem = ItemSummary.extend({
  listState: ListState,
  /** The claim that is under way. `place` counts from 1 among those that wait for a runner. */
  claim: Claim.pick({ queue: true, status: true, waitingFor: true })
    .extend({ place: z.int().optional() })
    .optional(),
  cause: Cause.optional(),
  queued: Item.shape.queued,
  /** That of its open pull request that is furthest behind. */
  behind: PullRequest.shape.behind,
  /** The first files in which it conflicts with its base. */
  conflicts: z.array(z.string()).optional(),
});
export type ListedItem = z.infer<typeof ListedItem>;

export const ItemCounts = z.record(ListFilter, z.int());
export type ItemCounts = z.infer<typeof ItemCounts>;

export const Batch = z.object({
  batch: z.string(),
  /** That of its first item. */
  title: z.string(),
  counts: ItemCounts,
  /** In the order of their making. Those that are ready for a merge have their heads. */
  items: z.array(ListedItem.extend({ heads: Heads.optional() })),
});
export type Batch = z.infer<typeof Batch>;
