import { z } from 'zod';
import { MAX_ARTIFACT_BYTES, MAX_ITEM_ATTACHMENTS, MAX_RESULT_BYTES } from '../limits.ts';
import { Name } from '../schemas/accounts.ts';
import { Claim, Commit } from '../schemas/claims.ts';
import {
  ArtifactKind,
  CheckItems,
  Criteria,
  CriterionId,
  Finding,
  Link,
  PassOrFail,
  ResultName,
} from '../schemas/evidence.ts';
import { Body, ItemEdit, ItemOrder } from '../schemas/item-order.ts';
import { Artifact, Comment, Item } from '../schemas/items.ts';
import { LineChoice } from '../schemas/review.ts';
import { AgentChoices, Usd } from '../schemas/settings.ts';
import { ItemCounts, ItemSearch, ListedItem, ListFilter } from '../schemas/work-list.ts';
import { BYTES, Done, pageOf, PageQuery, RangeQuery, type Route } from './route.ts';

export const ItemParams = z.object({ item: z.coerce.number<number>().pipe(z.int32().positive()) });
const ItemClaimParams = ItemParams.extend({ claim: Name });

/** Attachments of the item that are to become a comment's. */
export const AttachmentIds = z.array(Name).max(MAX_ITEM_ATTACHMENTS).default([]);

export const itemRoutes = {
  'POST /v1/items': {
    summary: 'Make an item',
    permission: 'items.write',
    body: ItemOrder,
    reply: Item,
  },
  'GET /v1/items': {
    summary: 'List the items, newest first. In a search, those whose title matches come first',
    permission: 'items.write',
    readOnlyMembers: true,
    query: PageQuery.extend({ state: ListFilter.default('all'), ...ItemSearch.shape }),
    reply: pageOf(ListedItem),
  },
  'GET /v1/item-counts': {
    summary: 'Count the items in each state of the list',
    permission: 'items.write',
    readOnlyMembers: true,
    query: ItemSearch,
    reply: ItemCounts,
  },
  'GET /v1/items/:item': {
    summary: 'Read an item with its evidence',
    permission: 'items.read',
    params: ItemParams,
    reply: Item,
  },
  'PATCH /v1/items/:item': {
    summary: 'Correct an item. What rested on its old text is then out of date, and a running agent is told',
    permission: 'items.write',
    params: ItemParams,
    body: ItemEdit,
    reply: Item,
  },
  'POST /v1/criteria/preview': {
    summary: 'Read text as criteria, and store nothing',
    permission: 'items.write',
    body: z.strictObject({ text: z.string() }),
    reply: z.object({
      criteria: Criteria,
      problems: z.array(z.object({ line: z.int(), message: z.string() })),
    }),
  },
  'GET /v1/items/:item/version': {
    summary: 'Read a token that changes with the item. It costs much less than reading the item',
    permission: 'items.read',
    params: ItemParams,
    reply: z.object({ version: z.string(), hasLiveClaim: z.boolean() }),
  },
  'POST /v1/items/:item/builds': {
    summary: 'Ask for a build. One that is waiting already is returned, not doubled',
    permission: 'builds.request',
    params: ItemParams,
    query: AgentChoices.extend({
      maxUsd: z.coerce.number<number>().pipe(Usd).optional(),
      /** The agent starts a new session. */
      fresh: z.enum(['true', 'false']).optional(),
    }),
    reply: Claim.extend({ warning: z.string().optional() }),
  },
  'POST /v1/items/:item/cancel': {
    summary: 'Cancel the claims that have not ended, and take the item out of the merge queue',
    permission: 'items.write',
    params: ItemParams,
    reply: z.object({
      claims: z.array(Claim),
      /** Set if it was in the merge queue. One that is `landing` leaves only if the forge has not merged it. */
      merge: z.enum(['cancelled', 'landing']).optional(),
    }),
  },
  'GET /v1/items/:item/claims/:claim': {
    summary: 'Read a claim with its stages',
    permission: 'items.read',
    params: ItemClaimParams,
    reply: Claim,
  },
  'GET /v1/items/:item/claims/:claim/logs': {
    summary: 'List the logs of a claim, in the order that they began',
    permission: 'items.read',
    params: ItemClaimParams,
    reply: z.object({ logs: z.array(z.object({ name: z.string(), bytes: z.int() })) }),
  },
  'GET /v1/items/:item/claims/:claim/logs/:name': {
    summary: 'Read a log from an offset',
    permission: 'items.read',
    params: ItemClaimParams.extend({ name: z.string().max(100) }),
    query: RangeQuery,
    reply: BYTES,
  },
  'GET /v1/items/:item/changes': {
    summary: 'List the paths that each open pull request changes',
    permission: 'items.read',
    params: ItemParams,
    reply: z.object({ changes: z.array(z.object({ repository: z.string(), paths: z.array(z.string()) })) }),
  },
  'GET /v1/items/:item/comments': {
    summary: "List the comments of the item's threads, oldest first",
    permission: 'items.read',
    params: ItemParams,
    query: PageQuery,
    reply: pageOf(Comment),
  },
  'POST /v1/items/:item/comments': {
    summary: 'Post a comment',
    permission: 'comments.write',
    params: ItemParams,
    body: z.strictObject({
      body: Body.trim().min(1),
      /** By default `general`, or the thread of the line. */
      thread: Name.optional(),
      line: LineChoice.optional(),
      /** False asks no agent to answer. */
      amend: z.boolean().default(true),
      attachments: AttachmentIds,
    }),
    reply: Comment.extend({
      /** Why no agent answers, though the comment asked for one. */
      warning: z.string().optional(),
    }),
  },
  'POST /v1/items/:item/results': {
    summary: 'Record the result of a check',
    permission: 'evidence.write',
    params: ItemParams,
    body: z.strictObject({
      name: ResultName,
      result: PassOrFail,
      reason: z.string().max(2000).optional(),
      link: Link.optional(),
      commit: Commit.optional(),
      items: CheckItems.optional(),
    }),
    maxBytes: MAX_RESULT_BYTES,
    reply: z.object({
      /** Why the result does not count, or not yet. */
      warning: z.string().optional(),
    }),
  },
  'POST /v1/items/:item/artifacts': {
    summary: 'Upload an artifact',
    permission: 'evidence.write',
    params: ItemParams,
    query: z.object({
      name: z.string().min(1).max(255),
      kind: ArtifactKind.optional(),
      for: CriterionId.optional(),
      caption: z.string().max(500).optional(),
      commit: Commit.optional(),
    }),
    body: BYTES,
    maxBytes: MAX_ARTIFACT_BYTES,
    reply: Artifact,
  },
  'GET /v1/items/:item/artifacts/:id': {
    summary: 'Download an artifact',
    permission: 'items.read',
    params: ItemParams.extend({ id: Name }),
    query: RangeQuery,
    reply: BYTES,
  },
  'PUT /v1/items/:item/criteria': {
    summary: "Replace the item's criteria",
    permission: 'evidence.write',
    params: ItemParams,
    body: z.strictObject({ criteria: Criteria }),
    reply: Done,
  },
  'POST /v1/items/:item/findings': {
    summary: 'Record findings',
    permission: 'evidence.write',
    params: ItemParams,
    body: z.strictObject({ findings: z.array(Finding).min(1).max(200) }),
    reply: Done,
  },
} satisfies Record<string, Route>;
