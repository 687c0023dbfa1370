import { once } from 'node:events';
import { createServer, type Server, type Socket } from 'node:net';
import { packageFile } from '../../../shared/system/package-files.ts';
import type { TemporalProcess, TemporalServerOptions } from '../launch.ts';
import { isFromOwner } from './peer.ts';

export type Service = 'grpc' | 'ui';

/** The front's other half, which runs beside Temporal. */
export function relayCommand({ port, uiPort = 0 }: TemporalServerOptions): string[] {
  return [process.execPath, packageFile('dist', 'relay.cjs'), String(port), String(uiPort)];
}

/**
 * Listens on Temporal's ports in its place, and hands each of the owner's connections to `forward`, unread. It
 * closes any other. The returned `stop` also closes the ports.
 */
export async function withFront(
  temporal: TemporalProcess,
  { port, uiPort }: TemporalServerOptions,
  forward: (socket: Socket, service: Service) => void,
): Promise<TemporalProcess> {
  const servers: Server[] = [];
  const sockets = new Set<Socket>();
  const stop = (): Promise<void> => {
    for (const server of servers) server.close();
    for (const socket of sockets) socket.destroy();
    return temporal.stop();
  };
  const admit = async (socket: Socket, service: Service): Promise<void> => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    if ((await isFromOwner(socket)) && !socket.destroyed) forward(socket, service);
    else socket.destroy();
  };
  const listen = (on: number, service: Service): Promise<unknown> => {
    const server = createServer({ pauseOnConnect: true, noDelay: true }, (one) => void admit(one, service));
    servers.push(server);
    return once(server.listen(on, '127.0.0.1'), 'listening');
  };
  try {
    await listen(port, 'grpc');
    if (uiPort !== undefined) await listen(uiPort, 'ui');
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...temporal, stop };
}
