import type { judgeRoutes } from '../../../shared/api/judge-routes.ts';
import { planOf, updateClaim } from '../../store/claims.ts';
import { groupReports, saveGroupReport } from '../../store/judgements.ts';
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
};
