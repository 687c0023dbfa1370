import { request as send, type IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { Refusal } from '../../../../shared/errors.ts';
import { parseAuthority } from '../../../../shared/network/allow-list.ts';
import type { Exchange } from '../exchange.ts';
import { unreachable, type AllowedHosts } from './allowed-hosts.ts';

const HOP_HEADERS = /^(connection|keep-alive|proxy-.*|te|trailer|upgrade|expect|host)$/;

/** Passes on a proxy's request, which names a whole `http://` URL. A redirect goes back to the client. */
export async function relay(hosts: AllowedHosts, exchange: Omit<Exchange, 'url'>): Promise<void> {
  const { request, response, signal } = exchange;
  const [, authority = '', path = ''] = /^http:\/\/([^/?]*)\/?(.*)$/i.exec(request.url ?? '') ?? [];
  const named = parseAuthority(authority);
  if (!named) {
    throw new Refusal(
      400,
      'bad_target',
      'The proxy expects an http:// URL with a host. Use CONNECT for HTTPS.',
    );
  }
  const destination = { host: named.host, port: named.port ?? 80 };
  const socket = await hosts.connect(destination, signal);
  const reply = await new Promise<IncomingMessage>((resolve, reject) => {
    const headers = { ...endToEnd(request), host: authority };
    const outgoing = send({
      method: request.method,
      path: `/${path}`,
      headers,
      createConnection: () => socket,
    });
    outgoing.on('response', resolve).on('error', (error) => reject(unreachable(destination, error)));
    outgoing.on('close', () => reject(unreachable(destination, 'it hung up')));
    request.pipe(outgoing);
  });
  // Node frames the body anew, in the way that the client's version of HTTP allows.
  const { 'transfer-encoding': _framing, ...headers } = endToEnd(reply);
  response.writeHead(reply.statusCode ?? 502, headers).flushHeaders();
  await pipeline(reply, response);
}

function endToEnd({ headers }: IncomingMessage): IncomingMessage['headers'] {
  const named = headers.connection?.toLowerCase().split(/\s*,\s*/) ?? [];
  return Object.fromEntries(
    Object.entries(headers).filter(([name]) => !HOP_HEADERS.test(name) && !named.includes(name)),
  );
}
