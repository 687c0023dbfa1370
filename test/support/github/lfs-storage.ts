import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';

/** GitHub's LFS objects. They are on another host, whose signed links take no other credential. */
export class LfsStorage {
  /** By `<owner>/<name>/<oid>`. */
  readonly objects = new Map<string, Buffer>();
  #server: Promise<Server> | undefined;

  async answer(repository: string, { operation, objects }, response: ServerResponse) {
    const { port } = (await (this.#server ??= this.#listen())).address() as AddressInfo;
    const answers = objects.map(({ oid, size }) => {
      const key = `${repository}/${oid}`;
      const actions = { [operation]: { href: `http://127.0.0.1:${port}/${key}` } };
      if (this.objects.has(key) === (operation === 'download'))
        return { oid, size, authenticated: true, actions };
      return {
        oid,
        size,
        ...(operation === 'download' && {
          error: { code: 404, message: 'Object does not exist on the server' },
        }),
      };
    });
    response
      .setHeader('content-type', 'application/vnd.git-lfs+json')
      .end(JSON.stringify({ objects: answers }));
  }

  close() {
    void this.#server?.then((server) => server.close().closeAllConnections());
  }

  async #listen() {
    const server = createServer((request, response) => {
      const key = request.url!.slice(1);
      if (request.headers.authorization) response.writeHead(400).end('Only one auth mechanism allowed');
      else if (request.method === 'GET') response.end(this.objects.get(key));
      else void buffer(request).then((content) => (this.objects.set(key, content), response.end()));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server;
  }
}
