import { z } from 'zod';
import { AuditEvent, Backlog } from '../schemas/amends.ts';
import { Automation, Automations } from '../schemas/automations.ts';
import { Claim, Heads } from '../schemas/claims.ts';
import { Stage } from '../schemas/evidence.ts';
import { Item } from '../schemas/items.ts';
import { MAX_AMEND_REASON_LENGTH } from '../temporal/amend-signal.ts';
import { ItemParams } from './item-routes.ts';
import { Done, pageOf, PageQuery, type Route } from './route.ts';
import { ClaimParams } from './runner-routes.ts';

export const automationRoutes = {
  'GET /v1/automations': {
    summary: 'Read which automations are on, and their cost cap',
    permission: 'items.write',
    readOnlyMembers: true,
    reply: Automations,
  },
  'PATCH /v1/automations': {
    summary: 'Switch automations on or off, or set their cost cap',
    permission: 'factory.admin',
    body: z.strictObject({
      switches: z.partialRecord(Automation, z.boolean()).default({}),
      costCapUsd: Automations.shape.costCapUsd.optional(),
      /** The settings as the caller last read them. The change is refused if they have changed since. */
      expected: Automations.optional(),
    }),
    reply: Automations,
  },
  'POST /v1/items/:item/amends': {
    summary: 'Ask an agent to amend the item. Requests that arrive close together share one amend',
    permission: 'amends.request',
    params: ItemParams,
    body: z.strictObject({
      reason: z.string().trim().min(1).max(MAX_AMEND_REASON_LENGTH),
      /** A request that is sent again with the same id counts once. */
      id: z.string().min(1).max(100).optional(),
    }),
    reply: z.object({ id: z.string() }),
  },
  'POST /v1/items/:item/reruns': {
    summary: 'Run one stage again at the same commit, with no agent',
    permission: 'items.write',
    params: ItemParams,
    body: z.strictObject({ stage: Stage }),
    reply: Claim,
  },
  'POST /v1/items/:item/update': {
    summary: "Merge the base into the item's branches, and run the checks again, with no agent",
    permission: 'items.write',
    params: ItemParams,
    reply: z.object({
      /** The new head of each branch that was behind. */
      updated: Heads,
      /** The claim that checks the new heads, if a check is out of date. */
      claim: Claim.optional(),
    }),
  },
  'POST /v1/items/:item/refresh': {
    summary: 'Read the forge now',
    permission: 'items.write',
    params: ItemParams,
    reply: Item,
  },
  'POST /v1/items/:item/close': {
    summary: 'Close the item, and cancel its claims',
    permission: 'items.write',
    params: ItemParams,
    reply: z.object({ claims: z.array(Claim) }),
  },
  'POST /v1/items/:item/pause': {
    summary: "Stop the item's automations. A claim that is under way goes on",
    permission: 'items.write',
    params: ItemParams,
    reply: z.object({ claims: z.array(Claim) }),
  },
  'POST /v1/items/:item/resume': {
    summary: "Start the item's automations again",
    permission: 'items.write',
    params: ItemParams,
    reply: Done,
  },
  'GET /v1/claims/:claim/backlog': {
    summary: 'Read what waits on the agent',
    permission: 'claims.run',
    params: ClaimParams,
    reply: Backlog,
  },
  'GET /v1/audit': {
    summary: 'List the grants and refusals of repository access, newest first',
    permission: 'items.write',
    query: PageQuery.extend({ item: ItemParams.shape.item.optional() }),
    reply: pageOf(AuditEvent),
  },
} satisfies Record<string, Route>;
