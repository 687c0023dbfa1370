// Runs beside Temporal in its private network, and joins the connections that the front admitted to its ports.
// They arrive over the IPC channel, or else through Unix sockets in the given folder. It ends with its input.
import { createServer as createHttpServer, request, type IncomingHttpHeaders } from 'node:http';
import { connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import type { Service } from './front.ts';

const HOST = '127.0.0.1';
const [port, uiPort, socketFolder] = process.argv.slice(2);

const ui = createHttpServer((asked, reply) => {
  const { method, url: path, headers } = asked;
  if (isFromOtherSite(headers)) {
    reply.writeHead(403).end(`The Temporal UI answers no other site. Open http://${HOST}:${uiPort}.\n`);
    return;
  }
  const passed = request({ host: HOST, port: uiPort, method, path, headers }, (answer) =>
    pipeline(answer, reply.writeHead(answer.statusCode ?? 502, answer.headers), () => {}),
  );
  asked.pipe(passed.on('error', () => reply.destroy()));
  reply.on('close', () => passed.destroy());
});

const services: Record<Service, (socket: Socket) => void> = {
  grpc: (socket) =>
    pipeline(socket, connect({ host: HOST, port: Number(port), noDelay: true }), socket, () => {}),
  ui: (socket) => ui.emit('connection', socket),
};

if (socketFolder === undefined)
  process.on('message', (service: Service, socket) => services[service](socket as Socket));
else
  for (const [name, serve] of Object.entries(services)) createServer(serve).listen(join(socketFolder, name));
process.stdin.on('end', () => process.exit()).resume();

/**
 * The owner's browser also runs other sites' pages. Such a page may link to the UI, and do nothing else: neither
 * call it, nor pose as it under a name of its own that resolves to loopback.
 */
function isFromOtherSite({ host = '', origin, ...headers }: IncomingHttpHeaders): boolean {
  if (!/^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/.test(host)) return true;
  if (origin !== undefined) return origin !== `http://${host}`;
  return (headers['sec-fetch-site'] ?? '').endsWith('-site') && headers['sec-fetch-dest'] !== 'document';
}
