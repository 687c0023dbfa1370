import type { automationRoutes } from '../../../shared/api/automation-routes.ts';
import { readSwitches, saveSwitch } from '../../store/automations.ts';
import type { Handlers } from '../handler.ts';

export const automationHandlers: Handlers<keyof typeof automationRoutes> = {
  'GET /v1/automations': ({ services, factory }) => readSwitches(services.db, factory),

  'PUT /v1/automations/:name':
    ({ factory, params, body }) =>
    async (tx) => {
      await saveSwitch(tx, factory, params.name, body.on);
      return readSwitches(tx, factory);
    },
};
