import { z } from 'zod';
import type { Permission } from '../schemas/accounts.ts';

/** Stands for a body or a reply that is a stream of bytes, not JSON. */
export const BYTES = 'bytes';

/** One route of the API. Its key in a table is its method and path, such as `GET /v1/items/:item`. */
export interface Route {
  summary: string;
  /** What the key must be allowed. `any` takes every valid key. */
  permission: Permission | 'any';
  /** A member's key may also call it with `items.read` alone. The keys of builds, CI and runners may not. */
  readOnlyMembers?: true;
  /** The claim's host may also call it once the claim has ended, to hand in what the agent left. */
  afterEnd?: true;
  /** A repeated request runs again: that does no harm, or its reply must be fresh. */
  keepsNoReply?: true;
  params?: z.ZodObject;
  query?: z.ZodObject;
  body?: z.ZodType | typeof BYTES;
  /** The size limit of the body. For JSON, the default is `MAX_JSON_BYTES`. */
  maxBytes?: number;
  reply: z.ZodType | typeof BYTES;
}

export const Done = z.object({});

const Offset = z.coerce.number<number>().int().min(0);

/** The bytes from `offset` up to, but not including, `end`. */
export const RangeQuery = z.object({ offset: Offset.default(0), end: Offset.optional() });

export const PageQuery = z.object({
  limit: z.coerce.number<number>().int().min(1).max(200).default(50),
  /** The `next` of the page before. */
  after: z.string().max(200).optional(),
});

export function pageOf<Entry extends z.ZodType>(
  entry: Entry,
): z.ZodObject<{ entries: z.ZodArray<Entry>; next: z.ZodOptional<z.ZodString> }> {
  return z.object({ entries: z.array(entry), next: z.string().optional() });
}
