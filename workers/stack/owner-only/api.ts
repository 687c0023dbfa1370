import type { Socket } from 'node:net';
import type { ControlPlane } from '../../../control/control-plane.ts';
import { Refusal } from '../../../shared/errors.ts';
import { isFromOwner } from './peer.ts';

/** A forge on this machine has an account of its own. Its webhooks pass, since the owner's secret signs them. */
export function admitOwnerAlone({ server, services }: ControlPlane): void {
  const webhooks = services.forges.all.flatMap((forge) => forge.webhooks.map(({ path }) => path));
  const admitted = new WeakSet<Socket>();
  server.addHook('onRequest', async ({ socket, routeOptions }) => {
    if (admitted.has(socket) || webhooks.includes(routeOptions.url ?? '')) return;
    if (!(await isFromOwner(socket))) {
      throw new Refusal(
        403,
        'not_owner',
        'This stack answers only the account that started it. Connect as that account, or use `outerlayer serve`.',
      );
    }
    admitted.add(socket);
  });
}
