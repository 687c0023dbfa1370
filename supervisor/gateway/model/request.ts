import type { IncomingMessage } from 'node:http';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { z } from 'zod';
import { hasCode, Refusal } from '../../../shared/errors.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import type { Exchange } from '../exchange.ts';
import type { Outgoing } from './options.ts';
import { matching } from './reply.ts';
import type { ModelRoute } from './route.ts';

/** The providers' own limit. */
export const MAX_REQUEST_BYTES = 32 * 2 ** 20;

const PROVIDERS_OWN = /^(?:model|type|role|name|(?:\w+_)?id|thinking|signature|encrypted_content)$/;

/** The most that a request's body can take up, known before it is read. Throws a `Refusal`. */
export function largestSize({ method, headers }: IncomingMessage): number {
  if (method !== 'POST') throw new Refusal(405, 'bad_method', `Expected POST for the model, got ${method}.`);
  const bytes = Number(headers['content-length'] ?? MAX_REQUEST_BYTES);
  if (bytes > MAX_REQUEST_BYTES) throw tooLarge();
  return headers['content-encoding'] === 'gzip' ? MAX_REQUEST_BYTES : bytes;
}

/** Reads a request whole, since it may be sent again and its model decides its price. Throws a `Refusal`. */
export async function readOutgoing(
  route: ModelRoute,
  { request, url }: Exchange,
  redactor?: Redactor,
): Promise<Outgoing> {
  const path = url.pathname.slice(route.prefix.length);
  const json = await readJson(request);
  const { body: replacement, target = path + url.search, ...inspected } = route.inspect(path, json);
  // What was priced is what is sent, whatever a provider would make of a repeated key.
  const body = maskedBody(replacement ?? json, redactor);
  if (body.length > MAX_REQUEST_BYTES) throw tooLarge();
  return {
    route,
    url: new URL(route.baseUrl.replace(/\/+$/, '') + target),
    headers: { ...matching(route.requestHeaders, request.headers), 'content-length': String(body.length) },
    body,
    request: { ...inspected, bytes: body.length },
  };
}

/** What is the provider's own goes back unchanged, since it checks its names, ids and signed thoughts. */
function maskedBody(json: unknown, redactor: Redactor | undefined): Buffer {
  const mask = (key: string, value: unknown): unknown =>
    redactor && typeof value === 'string' && !PROVIDERS_OWN.test(key) ? redactor.text(value) : value;
  return Buffer.from(JSON.stringify(json, mask));
}

async function readJson(request: IncomingMessage): Promise<Record<string, unknown>> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_REQUEST_BYTES) throw tooLarge();
    chunks.push(chunk);
  }
  try {
    const sent = Buffer.concat(chunks);
    const isZipped = request.headers['content-encoding'] === 'gzip';
    const body: unknown = JSON.parse(
      String(isZipped ? await promisify(gunzip)(sent, { maxOutputLength: MAX_REQUEST_BYTES }) : sent),
    );
    return z.record(z.string(), z.unknown()).parse(body);
  } catch (error) {
    if (hasCode(error, 'ERR_BUFFER_TOO_LARGE')) throw tooLarge();
    throw new Refusal(400, 'bad_request', 'Expected a JSON object for the model, plain or in gzip.');
  }
}

function tooLarge(): Refusal {
  const limit = `${MAX_REQUEST_BYTES / 2 ** 20} MiB`;
  return new Refusal(413, 'request_too_large', `A request to the model may have at most ${limit}.`);
}
