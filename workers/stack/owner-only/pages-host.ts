import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import type { ControlPlane } from '../../../control/control-plane.ts';
import { hasCode, UsageError } from '../../../shared/errors.ts';

const SHARED_HOST = /^(?:127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;

/**
 * A browser sends a cookie to every port of its host. So it is led from loopback's shared names to a name under
 * `localhost` that is this stack's alone, and that no other server can guess. Returns what closes the added port.
 */
export async function givePagesOwnHost(
  { server }: ControlPlane,
  secret: string,
  port: number,
): Promise<() => void> {
  const name = `outerlayer-${createHmac('sha256', secret).update('pages').digest('hex').slice(0, 16)}.localhost`;
  server.addHook('onRequest', async ({ headers, url }, reply) => {
    const shared = SHARED_HOST.exec(headers.host ?? '');
    if (!shared || headers['sec-fetch-dest'] !== 'document') return;
    // The port is the browser's, which may be a tunnel's.
    await reply
      .header('set-cookie', 'outerlayer=; Path=/; Max-Age=0')
      .redirect(`http://${name}${shared[1] ?? ''}${url}`, 307);
  });

  // A browser tries such a name over IPv6 first, where another server could otherwise wait for it.
  const twin = createServer((socket) => server.server.emit('connection', socket)).listen(port, '::1');
  await once(twin, 'listening').catch((error: unknown) => {
    if (hasCode(error, 'EADDRINUSE'))
      throw new UsageError(`Port ${port} is in use. Stop what listens there, or choose another port.`);
  });
  return () => void twin.close();
}
