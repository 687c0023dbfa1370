import { isDeepStrictEqual } from 'node:util';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { hasEnded } from '../../../shared/claims/status.ts';
import { Refusal } from '../../../shared/errors.ts';
import { MERGE_CANCELS } from '../../../shared/evidence/merge-queue.ts';
import type { Item } from '../../../shared/schemas/items.ts';
import { cut } from '../../../shared/text.ts';
import { itemPagePath } from '../../page-paths.ts';
import type { Services } from '../../services.ts';
import { redirectWithNotice, type Tone } from '../notice.ts';
import { visitorOf, type Visitor } from '../visitor.ts';
import { failuresDigest } from './acceptance.ts';
import { anchor, claimNumber, ITEM_ROUTE, kindOf } from './view.ts';

interface Answer {
  text: string;
  tone?: Tone;
  /** The id of the element to show. Without one, the page opens at the verdict. */
  at?: string;
}

interface Press {
  visitor: Visitor;
  /** As it was before the press. */
  item: Item;
  params: { item: number };
  fields: unknown;
}

const FailureFields = z.object({ criterion: z.string(), what: z.string() });
const AcceptFields = z.object({ reason: z.string(), heads: z.string(), failures: z.string() });
const BuildFields = z.object({ afterMerge: z.string().optional(), fresh: z.literal('true').optional() });
const RerunFields = z.object({ stage: z.string() });
const FixFields = z.object({ failing: z.string() });

const ACTIONS: Record<string, (press: Press) => Promise<Answer>> = {
  builds: unlessUnderWay(async ({ visitor, item, params, fields }) => {
    const { afterMerge, fresh } = BuildFields.parse(fields);
    // The button may be from before the merge.
    if (item.state === 'merged' && !afterMerge) {
      const text = 'The item is merged, so no build was queued. To start new work, choose "Build again…".';
      return { text, tone: 'pending' };
    }
    await visitor.call('POST /v1/items/:item/builds', { params, query: { fresh } });
    return { text: `The build is queued${fresh ? ', with a new session' : ''}.` };
  }),

  reruns: unlessUnderWay(async ({ visitor, params, fields }) => {
    const body = RerunFields.parse(fields);
    await visitor.call('POST /v1/items/:item/reruns', { params, body });
    return { text: `A rerun of the ${body.stage} is queued.` };
  }),

  amends: unlessUnderWay(async ({ visitor, params, fields }) => {
    const reason = `Make these checks pass: ${cut(FixFields.parse(fields).failing, 500)}`;
    await visitor.call('POST /v1/items/:item/amends', { params, body: { reason } });
    return { text: 'The agent is asked to fix it. Its amend shows here in a few seconds.' };
  }),

  async update({ visitor, params }) {
    const { updated, claim } = await visitor.call('POST /v1/items/:item/update', { params });
    if (Object.keys(updated).length === 0)
      return { text: 'The branch is up to date already.', tone: 'pending' };
    return { text: `The base is merged in.${claim ? ' The checks run again, with no agent.' : ''}` };
  },

  async cancel({ visitor, item, params }) {
    const { claims, merge } = await visitor.call('POST /v1/items/:item/cancel', { params });
    if (merge) return { text: MERGE_CANCELS[merge] };
    if (claims.length === 0 && item.question) return { text: 'The question is withdrawn.' };
    if (claims.length === 0)
      return { text: 'Nothing is under way, so nothing was cancelled.', tone: 'pending' };
    return { text: claims.every(hasEnded) ? 'Cancelled.' : 'Cancelling. The runner is told to stop.' };
  },

  async close({ visitor, item, params }) {
    if (item.closed) return { text: 'The item is closed already.', tone: 'pending' };
    await visitor.call('POST /v1/items/:item/close', { params });
    return { text: 'The item is closed.' };
  },

  async acceptances({ visitor, item, params, fields }) {
    const { criterion, at } = failureOf(fields);
    const { reason, heads, failures } = AcceptFields.parse(fields);
    const body = { criterion, reason, heads: Object.fromEntries(new URLSearchParams(heads)) };
    // The API refuses heads that have moved, in its own words.
    if (isDeepStrictEqual(body.heads, item.heads) && failures !== failuresDigest(item, criterion)) {
      const text = `${cut(criterion, 100)} now fails in another way, or no longer fails, so nothing was accepted. Read it again.`;
      return { text, tone: 'bad', at };
    }
    await visitor.call('POST /v1/items/:item/acceptances', { params, body });
    return { text: `Accepted ${cut(criterion, 200)}.`, at };
  },

  async withdrawals({ visitor, params, fields }) {
    const { criterion, at } = failureOf(fields);
    await visitor.call('POST /v1/items/:item/acceptances/withdraw', { params, body: { criterion } });
    return { text: `Withdrew the acceptance of ${cut(criterion, 200)}.`, at };
  },

  async pause({ visitor, params }) {
    const { claims } = await visitor.call('POST /v1/items/:item/pause', { params });
    return { text: `Paused.${claims.length > 0 ? ' The claim that is under way goes on.' : ''}` };
  },

  async resume({ visitor, item, params }) {
    if (!item.paused) return { text: 'The item is not paused.', tone: 'pending' };
    await visitor.call('POST /v1/items/:item/resume', { params });
    return { text: 'Resumed.' };
  },
};

export function addActions(pages: FastifyInstance, services: Services): void {
  for (const [name, act] of Object.entries(ACTIONS)) {
    pages.post(`${ITEM_ROUTE}/${name}`, async (request, reply) => {
      const visitor = await visitorOf(services, request);
      const item = await visitor.call('GET /v1/items/:item', { params: request.params });
      const params = { item: item.item };
      const { text, tone, at } = await act({ visitor, item, params, fields: request.body }).catch(asAnswer);
      const path = itemPagePath({ factory: visitor.factory.slug, ...params });
      return redirectWithNotice(reply, at ? `${path}#${at}` : path, text, tone);
    });
  }
}

function failureOf(fields: unknown): { criterion: string; at: string } {
  const { criterion, what } = FailureFields.parse(fields);
  return { criterion, at: what === 'criterion' ? anchor('criterion', criterion) : 'checks' };
}

/** The API would queue a second claim behind the first, which a second press seldom means. */
function unlessUnderWay(act: (press: Press) => Promise<Answer>): (press: Press) => Promise<Answer> {
  return async (press) => {
    const { item } = press;
    if (item.closed) return { text: 'The item is closed. Make a new item.', tone: 'bad' };
    const live = item.claims.find((claim) => !hasEnded(claim));
    if (!live) return act(press);
    const claim = `${kindOf(live) === 'amend' ? 'An' : 'A'} ${kindOf(live)} is under way (claim ${claimNumber(item, live.id)})`;
    return { text: `${claim}, so no other was queued. Wait for it, or cancel it.`, tone: 'pending' };
  };
}

/** A refusal that means that the item has moved on is best read beside the item as it is now. */
function asAnswer(error: unknown): Answer {
  if (error instanceof Refusal && [404, 409].includes(error.status))
    return { text: error.message, tone: 'bad' };
  throw error;
}
