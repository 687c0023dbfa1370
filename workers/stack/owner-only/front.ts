import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { packageFile } from '../../../shared/system/package-files.ts';
import type { Launch, TemporalProcess, TemporalServerOptions } from '../launch.ts';
import { isFromOwner } from './peer.ts';

export type Service = 'grpc' | 'ui';

/** Runs Temporal in a private network, to which `forward` is the one way in. */
export type PrivateLaunch = (
  ...args: Parameters<Launch>
) => Promise<TemporalProcess & { forward(socket: Socket, service: Service): void }>;

/** The front's other half, which runs beside Temporal. */
export function relayCommand({ port, uiPort = 0 }: TemporalServerOptions): string[] {
  return [process.execPath, packageFile('dist', 'relay.cjs'), String(port), String(uiPort)];
}

/**
 * Listens on Temporal's ports in its place, and hands each of the owner's connections to the newest server, unread.
 * It closes any other. The ports stay open while Temporal restarts, so that no other account can take them.
 */
export async function behindFront(
  launch: PrivateLaunch,
  { port, uiPort }: TemporalServerOptions,
  defer: (undo: () => void) => void,
): Promise<Launch> {
  let temporal: Awaited<ReturnType<PrivateLaunch>> | undefined;
  const sockets = new Set<Socket>();
  const dropConnections = (): void => sockets.forEach((socket) => socket.destroy());
  const admit = async (socket: Socket, service: Service): Promise<void> => {
    sockets.add(socket);
    socket.on('error', () => {}).on('close', () => sockets.delete(socket));
    if ((await isFromOwner(socket)) && temporal && !socket.destroyed) temporal.forward(socket, service);
    else socket.destroy();
  };
  const listen = (on: number, service: Service): Promise<unknown> => {
    const server = createServer({ pauseOnConnect: true, noDelay: true }, (one) => void admit(one, service));
    defer(() => server.close());
    return once(server.listen(on, '127.0.0.1'), 'listening');
  };
  defer(dropConnections);
  await listen(port, 'grpc');
  if (uiPort !== undefined) await listen(uiPort, 'ui');
  return async (...args) => {
    dropConnections();
    return (temporal = await launch(...args));
  };
}
