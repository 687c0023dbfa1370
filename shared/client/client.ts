import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import type { RouteName, Routes } from '../api/routes.ts';
import { Failure, isOriginAway, messageOf, Refusal } from '../errors.ts';
import { send } from './http.ts';

export interface Endpoint {
  url: string;
  key: string;
}

/** Bytes to upload. A stream is given as a function, so that the request can be sent again. */
export type Upload = Buffer | (() => Readable);

/** A query whose fields are all optional may be left out. */
type Given<Key extends string, Value> = Key extends 'query'
  ? object extends Value
    ? Partial<Record<Key, Value>>
    : Record<Key, Value>
  : Record<Key, Value>;

type Part<Name extends RouteName, Key extends string> =
  Routes[Name] extends Record<Key, infer Schema>
    ? Given<Key, Schema extends z.ZodType ? z.input<Schema> : Upload>
    : unknown;

export type Request<Name extends RouteName> = Part<Name, 'params'> &
  Part<Name, 'query'> &
  Part<Name, 'body'> & { signal?: AbortSignal };

export type Reply<Name extends RouteName> = Routes[Name]['reply'] extends z.ZodType
  ? z.output<Routes[Name]['reply']>
  : Readable;

/** A request as it goes over the wire. */
export interface RawRequest {
  method: string;
  /** With its query. */
  path: string;
  headers?: OutgoingHttpHeaders;
  body?: Upload | undefined;
  signal?: AbortSignal | undefined;
}

export interface RawReply {
  status: number;
  headers: IncomingMessage['headers'];
  /** JSON is read whole, so that a reply which is cut off counts as no reply. */
  body: Buffer | Readable;
}

export interface ClientOptions {
  /** How long to keep sending a request while the control plane is away. The default is 10 seconds. */
  patienceMs?: number;
}

export class Unreachable extends Failure {}

const AWAY_STATUSES = [502, 503, 504];
const IDLE_MS = 10 * 60_000;

/** The typed API client. Each call carries an idempotency key, so sending it again never doubles its effect. */
export class Client {
  readonly #endpoint: Endpoint | (() => Endpoint | Promise<Endpoint>);
  readonly #patienceMs: number;

  /** An endpoint that is a function is asked before each attempt, since a server can return elsewhere. */
  constructor(endpoint: Endpoint | (() => Endpoint | Promise<Endpoint>), options: ClientOptions = {}) {
    this.#endpoint = endpoint;
    this.#patienceMs = options.patienceMs ?? 10_000;
  }

  /** Throws a `Refusal` when the control plane says no, and `Unreachable` when it stays away. */
  async call<Name extends RouteName>(route: Name, request: Request<Name>): Promise<Reply<Name>> {
    const { status, body } = await this.exchange(encode(route, request));
    if (status >= 400) throw await refusalOf(status, body);
    return (body instanceof Readable ? body : JSON.parse(body.toString())) as Reply<Name>;
  }

  /** Sends a request with this client's key until the control plane answers it, with whatever status. */
  async exchange(request: RawRequest): Promise<RawReply> {
    const headers = { 'idempotency-key': crypto.randomUUID(), ...request.headers };
    const deadline = Date.now() + this.#patienceMs;
    for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 2, 1000)) {
      const endpoint = typeof this.#endpoint === 'function' ? await this.#endpoint() : this.#endpoint;
      try {
        return await attempt(endpoint, { ...request, headers });
      } catch (error) {
        request.signal?.throwIfAborted();
        if (Date.now() + pauseMs > deadline) {
          throw new Unreachable(
            `The control plane at ${endpoint.url} does not answer (${messageOf(error)}). Check that it is running.`,
          );
        }
      }
      await sleep(pauseMs, undefined, { signal: request.signal });
    }
  }
}

async function attempt({ url, key }: Endpoint, request: RawRequest): Promise<RawReply> {
  const reply = await send(new URL(url.replace(/\/+$/, '') + request.path), {
    method: request.method,
    headers: { ...request.headers, authorization: `Bearer ${key}` },
    body: typeof request.body === 'function' ? request.body() : request.body,
    signal: request.signal,
    idleMs: IDLE_MS,
  });
  const status = reply.statusCode ?? 0;
  const isJson = reply.headers['content-type']?.startsWith('application/json') ?? false;
  const body = isJson ? Buffer.concat(await reply.toArray()) : reply;
  const refusal = isJson && AWAY_STATUSES.includes(status) ? await refusalOf(status, body) : undefined;
  if (!AWAY_STATUSES.includes(status) || isOriginAway(refusal))
    return { status, headers: reply.headers, body };
  reply.resume();
  throw new Error(refusal ? `status ${status}: ${refusal.message}` : `status ${status}`);
}

interface AnyRequest {
  params?: Record<string, string | number>;
  query?: Record<string, string | number | undefined>;
  body?: unknown;
  signal?: AbortSignal;
}

function encode(route: string, { params = {}, query = {}, body, signal }: AnyRequest): RawRequest {
  const [method = '', template = ''] = route.split(' ');
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  const path =
    template.replace(/:(\w+)/g, (_, name: string) => encodeURIComponent(params[name] ?? '')) +
    (search.size > 0 ? `?${search.toString()}` : '');
  if (body === undefined) return { method, path, signal };
  const isUpload = Buffer.isBuffer(body) || typeof body === 'function';
  return {
    method,
    path,
    signal,
    headers: { 'content-type': isUpload ? 'application/octet-stream' : 'application/json' },
    body: isUpload ? (body as Upload) : Buffer.from(JSON.stringify(body)),
  };
}

async function refusalOf(status: number, body: Buffer | Readable): Promise<Refusal> {
  if (body instanceof Readable) {
    await body.toArray();
    return new Refusal(
      status,
      'bad_reply',
      `The server answered ${status}, and is no control plane. Check its URL.`,
    );
  }
  const { code, message } = JSON.parse(body.toString()) as { code?: string; message?: string };
  return new Refusal(status, code ?? 'bad_reply', message ?? `The server answered ${status}.`);
}
