import type { judgeRoutes } from '../../../shared/api/judge-routes.ts';
import { BUILD_OUTCOME } from '../../../shared/evidence/build-outcome.ts';
import { acceptBuild } from '../../evidence/accept-build.ts';
import { nameOf } from '../../accounts/identity.ts';
import { noteNewFacts } from '../../evidence/recording.ts';
import { planOf, updateClaim } from '../../store/claims.ts';
import { criteriaOf } from '../../store/items.ts';
import { groupReports, saveAcceptance, saveGroupReport } from '../../store/judgements.ts';
import { notFound } from '../authorize.ts';
import type { Handlers } from '../handler.ts';

export const judgeHandlers: Handlers<keyof typeof judgeRoutes> = {
  'POST /v1/claims/:claim/judges/:name/groups':
    ({ params: { name }, body }) =>
    async (tx, { claim }) => {
      if (!planOf(claim)?.judges.some((judge) => judge.name === name))
        throw notFound(`judge ${name} in the claim's plan`);
      await saveGroupReport(tx, claim.id, name, body);
      const [waitingFor = null] = (await groupReports(tx, claim.id, name)).flatMap(({ outcome }) =>
        outcome.status === 'waiting' ? `Model quota for ${name}. ${outcome.reason}` : [],
      );
      await updateClaim(tx, claim.id, { waitingFor });
      return {};
    },

  'POST /v1/items/:item/acceptances':
    ({ key, body: { criterion, reason } }) =>
    async (tx, { item }) => {
      const text = criteriaOf(item).find(({ id }) => id === criterion)?.text;
      if (criterion === BUILD_OUTCOME) await acceptBuild(tx, item, { by: nameOf(key), reason });
      else if (text === undefined) throw notFound(`criterion ${criterion} on item ${item.number}`);
      else await saveAcceptance(tx, { item: item.id, criterion, text, member: nameOf(key), reason });
      await noteNewFacts(tx, item);
      return { criterion, by: nameOf(key), reason };
    },
};
