import { z } from 'zod';
import { MAX_TRANSCRIPT_PIECE_BYTES } from '../limits.ts';
import { Name } from '../schemas/accounts.ts';
import { LinkedSession, SessionDigest, TraceId } from '../schemas/sessions.ts';
import { ItemParams } from './item-routes.ts';
import { BYTES, Done, RangeQuery, type Route } from './route.ts';
import { ClaimParams } from './runner-routes.ts';

const SessionParams = ItemParams.extend({ id: TraceId });

const BY_HOST = {
  permission: 'claims.run',
  afterEnd: true,
  params: ClaimParams.extend({ id: TraceId }),
} as const;

const PIECE = {
  query: z.object({
    /** Any name for the bytes being sent. A new one, at offset 0, replaces the transcript. */
    copy: Name,
    offset: z.coerce.number<number>().int().min(0),
  }),
  body: BYTES,
  maxBytes: MAX_TRANSCRIPT_PIECE_BYTES,
  reply: Done,
} as const;

export const sessionRoutes = {
  'PUT /v1/items/:item/sessions/:id': {
    summary: 'Link a session to the item, or replace its digest',
    permission: 'sessions.write',
    params: SessionParams,
    body: LinkedSession,
    reply: Done,
  },
  'GET /v1/items/:item/sessions/:id': {
    summary: "Read a session's digest",
    permission: 'items.read',
    params: SessionParams,
    reply: SessionDigest,
  },
  'PUT /v1/items/:item/sessions/:id/transcript': {
    summary: "Store a piece of a linked session's transcript. Bytes that are stored already are ignored",
    permission: 'sessions.write',
    params: SessionParams,
    ...PIECE,
  },
  'PUT /v1/claims/:claim/sessions/:id': {
    summary: "Link a session of the claim's build, until a later claim has started",
    ...BY_HOST,
    body: LinkedSession,
    reply: Done,
  },
  'PUT /v1/claims/:claim/sessions/:id/transcript': {
    summary: "Store a piece of that session's transcript",
    ...BY_HOST,
    ...PIECE,
  },
  'GET /v1/items/:item/sessions/:id/transcript': {
    summary: "Download a session's transcript",
    permission: 'items.read',
    params: SessionParams,
    query: RangeQuery,
    reply: BYTES,
  },
} satisfies Record<string, Route>;
