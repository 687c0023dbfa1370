import type { setupSecretsRoutes } from '../../../shared/api/setup-secrets-routes.ts';
import { CHECKS_CHANGED } from '../../../shared/evidence/acceptance.ts';
import { offerForAcceptance } from '../../evidence/checks-changed.ts';
import { acceptancesOfItem } from '../../store/acceptances.ts';
import type { Handlers } from '../handler.ts';

export const setupSecretsHandlers: Handlers<keyof typeof setupSecretsRoutes> = {
  'GET /v1/claims/:claim/accepted-changes': async ({ services, item }) => ({
    fingerprints: (await acceptancesOfItem(services.db, item.id)).flatMap(({ row, fingerprint }) =>
      row === CHECKS_CHANGED ? (fingerprint ?? []) : [],
    ),
  }),

  'POST /v1/claims/:claim/changes-to-accept':
    ({ body }) =>
    async (tx, { item }) => {
      await offerForAcceptance(tx, item, body.changes);
      return {};
    },
};
