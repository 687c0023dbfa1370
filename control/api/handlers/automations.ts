import { isDeepStrictEqual } from 'node:util';
import type { automationRoutes } from '../../../shared/api/automation-routes.ts';
import { hasEnded } from '../../../shared/claims/status.ts';
import { Refusal } from '../../../shared/errors.ts';
import { nameOf } from '../../accounts/identity.ts';
import { readBacklog } from '../../automations/backlog.ts';
import { noteMemberRequest, noteOutsideRequests } from '../../automations/requests.ts';
import { noteObservation } from '../../automations/watch.ts';
import { cancelClaims, requestRerun } from '../../claims/request.ts';
import { refuseUpdate, requestRecheck } from '../../claims/update.ts';
import { assess } from '../../evidence/assess.ts';
import { readItemRecords } from '../../evidence/item-records.ts';
import { readGoverning } from '../../repositories/governing.ts';
import { noteNewFacts, observeForRequest } from '../../evidence/recording.ts';
import { claimView, itemView } from '../../evidence/views.ts';
import { withBehind } from '../../items/against-base.ts';
import { refuseIfClosed } from '../../items/refuse-if-closed.ts';
import { updateBranches } from '../../items/update-branches.ts';
import { listAuditEvents } from '../../store/audit.ts';
import { claimsOfItem } from '../../store/claims.ts';
import { readAutomations, saveAutomations } from '../../store/automations.ts';
import { lockItem, pauseOf, updateItem, type Pause } from '../../store/items.ts';
import { itemsInReview } from '../../store/pull-requests.ts';
import { newId, now } from '../../store/values.ts';
import type { Handlers } from '../handler.ts';
import { ifReadable, refuseUnreadable } from '../../repositories/unreadable.ts';

export const automationHandlers: Handlers<keyof typeof automationRoutes> = {
  'GET /v1/automations': ({ services, factory }) => readAutomations(services.db, factory),

  'PATCH /v1/automations':
    ({ factory, body }) =>
    async (tx) => {
      const before = await readAutomations(tx, factory);
      const costCapUsd = body.costCapUsd === undefined ? before.costCapUsd : body.costCapUsd;
      const after = { switches: { ...before.switches, ...body.switches }, costCapUsd };
      if (body.expected && ![body.expected, after].some((one) => isDeepStrictEqual(one, before))) {
        throw new Refusal(
          409,
          'automations_changed',
          'The automations were changed since you read them. Read them again, and repeat your change.',
        );
      }
      await saveAutomations(tx, factory, after);
      for (const id of await itemsInReview(tx, factory)) await noteNewFacts(tx, await lockItem(tx, id));
      return after;
    },

  'POST /v1/items/:item/amends':
    ({ key, body: { reason, id = newId() } }) =>
    async (tx, { item }) => {
      const author = nameOf(key);
      refuseIfClosed(item);
      if (key.member !== null) {
        await noteMemberRequest(tx, item, {
          id: `request:${id}`,
          kind: 'member',
          author,
          member: key.member,
          text: reason,
        });
      } else {
        await noteOutsideRequests(tx, item, [{ id, reason, by: author }]);
        await noteNewFacts(tx, item);
      }
      return { id };
    },

  'POST /v1/items/:item/reruns':
    ({ key, body }) =>
    async (tx, { item }) =>
      claimView(
        tx,
        item,
        await requestRerun(tx, item, { requestedBy: nameOf(key), requester: key.member }, body.stage),
      ),

  'POST /v1/items/:item/update': async ({ services, key, item }) => {
    refuseUpdate(await readItemRecords(services.db, item.id));
    const by = { requestedBy: nameOf(key), requester: key.member };
    const updated = await updateBranches(services, item, by.requestedBy).catch(refuseUnreadable);
    const { sources } = await assess(services, item.id);
    return async (tx, { item: locked }) => {
      const claim = await requestRecheck(tx, locked, sources, by);
      return { updated, claim: claim && (await claimView(tx, locked, claim)) };
    };
  },

  'POST /v1/items/:item/refresh': async ({ services, item }) => {
    await ifReadable(services, readGoverning(services, item.factory));
    await noteObservation(services, item.id, await observeForRequest(services, item));
    const shown = await withBehind(
      services,
      item.factory,
      await itemView(services.db, await assess(services, item.id)),
    );
    return async () => shown;
  },

  'POST /v1/items/:item/pause':
    ({ key }) =>
    async (tx, { item }) => {
      refuseIfClosed(item);
      const pause: Pause = pauseOf(item) ?? { by: nameOf(key), at: now(), automations: item.automations };
      await updateItem(tx, item.id, { automations: 0, paused: JSON.stringify(pause) });
      await noteNewFacts(tx, item);
      const live = (await claimsOfItem(tx, item.id)).filter((claim) => !hasEnded(claim));
      return { claims: await Promise.all(live.map((claim) => claimView(tx, item, claim))) };
    },

  'POST /v1/items/:item/resume':
    () =>
    async (tx, { item }) => {
      const { automations } = pauseOf(item) ?? item;
      await updateItem(tx, item.id, { automations, paused: null });
      await noteNewFacts(tx, item);
    },

  'POST /v1/items/:item/close':
    ({ key }) =>
    async (tx, { item }) => {
      await updateItem(tx, item.id, { state: 'closed' });
      await noteNewFacts(tx, item);
      const claims = await cancelClaims(tx, item, nameOf(key));
      return { claims: await Promise.all(claims.map((claim) => claimView(tx, item, claim))) };
    },

  'GET /v1/claims/:claim/backlog': ({ services, claim }) => readBacklog(services, claim),

  'GET /v1/audit': ({ services, factory, query }) => listAuditEvents(services.db, factory, query),
};
