import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A load balancer on loopback. Connections go to the ports in turn, past any that refuses. */
export async function startBalancer(ports: number[]) {
  const sockets = new Set<Socket>();
  let turn = 0;

  async function forward(client: Socket) {
    const first = turn++;
    for (const step of ports.keys()) {
      const server = connect({
        port: ports[(first + step) % ports.length]!,
        host: '127.0.0.1',
        noDelay: true,
      });
      if (!(await once(server, 'connect').catch(() => false))) continue;
      server.on('error', () => client.destroy());
      client.on('close', () => server.destroy());
      return void client.pipe(server).pipe(client);
    }
    client.destroy();
  }

  const balancer = createServer({ noDelay: true }, (client) => {
    sockets.add(client);
    client.on('error', () => {}).on('close', () => sockets.delete(client));
    void forward(client);
  });
  await once(balancer.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(balancer.address() as AddressInfo).port}`,
    stop() {
      balancer.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
