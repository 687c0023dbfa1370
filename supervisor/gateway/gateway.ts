import { createServer, STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { messageOf, Refusal } from '../../shared/errors.ts';
import type { Failed } from '../../shared/temporal/contracts.ts';
import { cut, oneLine, printable } from '../../shared/text.ts';
import { API_PREFIX, LFS_PATH, LFS_TYPE } from './addresses.ts';
import { apiService, type ApiOptions } from './api/service.ts';
import type { Log, Service } from './exchange.ts';
import { GitService, type GitOptions } from './git/service.ts';
import type { ModelOptions } from './model/options.ts';
import { modelService } from './model/service.ts';
import type { AllowedHosts } from './proxy/allowed-hosts.ts';
import { relay } from './proxy/relay.ts';
import { tunnel, TUNNEL_OPEN } from './proxy/tunnel.ts';
import { setUpService, type SetUpRepository } from './set-up.ts';

/** The services of a gateway. One that is left out is not served. */
export interface GatewayOptions {
  git?: GitOptions;
  api?: ApiOptions;
  model?: ModelOptions;
  setUp?: SetUpRepository;
  proxy?: ProxyOptions;
  /** Gets one line, with no newline, for each push and each refusal. */
  log: Log;
}

export interface ProxyOptions {
  hosts: AllowedHosts;
  /** The gateway's URL inside the sandbox. A client that `NO_PROXY` does not stop asks the proxy for it. */
  ownUrl(): string;
}

/** The supervisor's side of a sandbox's only connection. It listens on nothing. */
export interface Gateway {
  /** Serves HTTP on a connection that comes from the sandbox. */
  accept(connection: Duplex): void;
  /** Why pushes have failed so far, oldest first. */
  pushFailures: readonly Failed[];
  /** The commit that it last brought to the claim's branch in that repository. */
  lastPush(repository: string): string | undefined;
  /** Refuses every push that has not arrived in full, and waits for the others. No branch moves afterwards. */
  closePushes(): Promise<void>;
  /** Drops every connection, and waits until no process or temporary file is left. */
  close(): Promise<void>;
}

/** Each request can cost the host a process or a file. */
const MAX_REQUESTS = 128;
const MAX_LOG_LINE_LENGTH = 1000;

export function createGateway(options: GatewayOptions): Gateway {
  // A secret that has been cut short can no longer be found.
  const mask = (text: string): string => options.api?.redactor?.text(text) ?? text;
  const log: Log = (line) => options.log(cut(oneLine(printable(mask(line))), MAX_LOG_LINE_LENGTH));
  const { proxy } = options;
  const git = options.git && new GitService(options.git, log);
  const closing = new AbortController();
  const services = [
    git,
    options.api && apiService(options.api),
    options.model && modelService(options.model, closing.signal),
    options.setUp && setUpService(options.setUp),
  ].filter((service) => service !== undefined);
  const connections = new Set<Duplex>();
  const requests = new Map<AbortController, Promise<void>>();

  async function serve(
    request: IncomingMessage,
    response: ServerResponse,
    signal: AbortSignal,
  ): Promise<void> {
    try {
      if (requests.size >= MAX_REQUESTS) {
        throw new Refusal(
          429,
          'too_many_requests',
          `${MAX_REQUESTS} requests are under way. Send fewer at once.`,
        );
      }
      if (proxy && request.url?.startsWith(`${proxy.ownUrl()}/`))
        request.url = request.url.slice(proxy.ownUrl().length);
      if (proxy && isForProxy(request)) return await relay(proxy.hosts, { request, response, signal });
      const url = request.url?.startsWith('/') ? new URL(`http://gateway${request.url}`) : undefined;
      const service = url && services.find((candidate) => candidate.serves(url.pathname));
      if (!url || !service) throw notServed(services);
      await service.handle({ request, response, url, signal });
    } catch (error) {
      if (signal.aborted || response.destroyed) return;
      sendRefusal(request, response, report(request, error));
    }
  }

  async function openTunnel(authority: string, connection: Duplex): Promise<void> {
    if (!proxy) throw notServed(services);
    if (`http://${authority}` !== proxy.ownUrl()) return tunnel(proxy.hosts, authority, connection);
    connection.write(TUNNEL_OPEN);
    server.emit('connection', connection);
    connection.resume();
  }

  function report(request: IncomingMessage, error: unknown): Refusal {
    const refusal = error instanceof Refusal ? error : new Refusal(500, 'gateway_failed', messageOf(error));
    if (!proxy || !isForProxy(request)) {
      log(`Refused ${request.method} ${cut(mask(request.url ?? ''), 200)}: ${refusal.message}`);
    } else if (proxy.hosts.isFirstReport(refusal.message)) log(`network: ${refusal.message}`);
    return refusal;
  }

  // No time-outs: a request is held for as long as the control plane is away.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
    const ended = new AbortController();
    response.on('close', () => ended.abort());
    requests.set(
      ended,
      serve(request, response, ended.signal).finally(() => requests.delete(ended)),
    );
  });
  server.on('connect', (request: IncomingMessage, connection: Duplex, head: Buffer) => {
    if (head.length > 0) connection.unshift(head);
    openTunnel(request.url ?? '', connection).catch((error: unknown) => {
      if (!connection.destroyed) refuseTunnel(connection, report(request, error));
    });
  });

  return {
    accept(connection) {
      connection.on('error', () => connection.destroy());
      if (closing.signal.aborted) return void connection.destroy();
      connections.add(connection);
      connection.on('close', () => connections.delete(connection));
      server.emit('connection', connection);
    },
    pushFailures: git?.pushFailures ?? [],
    lastPush: (repository) => git?.lastPush(repository),
    async closePushes() {
      await git?.gate.close();
    },
    async close() {
      closing.abort();
      git?.gate.abort();
      for (const ended of requests.keys()) ended.abort();
      for (const connection of connections) connection.destroy();
      await Promise.all(requests.values());
      await git?.removeUploads();
    },
  };
}

function isForProxy(request: IncomingMessage): boolean {
  return request.method === 'CONNECT' || !request.url?.startsWith('/');
}

function refuseTunnel(connection: Duplex, { status, message }: Refusal): void {
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\ncontent-type: text/plain\r\nconnection: close`;
  connection.resume().end(`${head}\r\n\r\n${message}\n`);
}

function notServed(services: Service[]): Refusal {
  const served = services.map(({ name }) => name).join(' and ') || 'nothing';
  return new Refusal(403, 'not_served', `This sandbox has no network. Its gateway serves only ${served}.`);
}

/** The API's clients and git-lfs read JSON, and git shows only plain text. */
function sendRefusal(request: IncomingMessage, response: ServerResponse, refusal: Refusal): void {
  if (response.headersSent) return void response.destroy();
  const { status, code, message } = refusal;
  const { url = '' } = request;
  const jsonType = url.startsWith(API_PREFIX) ? 'application/json' : url.includes(LFS_PATH) && LFS_TYPE;
  response.writeHead(status, { 'content-type': jsonType || 'text/plain; charset=utf-8' });
  response.end(jsonType ? JSON.stringify({ code, message }) : `${message}\n`);
  request.resume();
}
