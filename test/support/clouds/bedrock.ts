// Written from AWS's descriptions of Signature Version 4 and of the event stream, with none of its libraries.
import { createHash, createHmac } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { crc32 } from 'node:zlib';
import { inTurns, type ModelScript } from '../model.ts';
import { modelBehind, sendJson, serve, wholeMessage } from './front.ts';

export const AWS_REGION = 'eu-west-1';
export const AWS_KEYS = {
  AccessKeyId: 'ASIADUMMYFORTESTS001',
  SecretAccessKey: 'dummy/secret+for/tests',
  SessionToken: 'dummy//session+token/for/tests==',
};
export const BEDROCK_API_KEY = 'ABSKdummy+for/tests=';

const AUTHORIZATION =
  /^AWS4-HMAC-SHA256 Credential=(\w+)\/(\d{8})\/[^,]+, ?SignedHeaders=([^,]+), ?Signature=(\w+)$/;

/** Bedrock's runtime on loopback. A test may change `accepted` and `forbidden`. */
export async function startBedrock(script: ModelScript = inTurns()) {
  const { ask, requests } = await modelBehind(script);
  const accepted: { AccessKeyId: string; SecretAccessKey: string; SessionToken?: string } = { ...AWS_KEYS };
  /** Parts of the ids of the models that the policy does not allow. */
  const forbidden: string[] = [];
  const received: IncomingMessage[] = [];
  const url = await serve(async (request, bytes, response) => {
    received.push(request);
    const fail = (status: number, type: string, message: string) =>
      sendJson(
        response,
        status,
        { message },
        { 'x-amzn-errortype': `${type}Exception:http://internal.test/` },
      );
    const fault = faultOf(request, bytes, accepted);
    if (fault) return fail(403, ...fault);
    const [, id = '', action] = /^\/model\/([^/]+)\/([\w-]+)$/.exec(request.url!) ?? [];
    if (forbidden.some((part) => id.includes(part)))
      return fail(403, 'AccessDenied', 'User is not authorized to perform: bedrock:InvokeModel');
    if (action === 'count-tokens') return sendJson(response, 200, { inputTokens: 10 });
    const body = JSON.parse(String(bytes));
    if (!action || body.anthropic_version !== 'bedrock-2023-05-31' || 'model' in body || 'stream' in body)
      return fail(400, 'Validation', 'Malformed input request');
    const model = /claude-.*?(?=(-v\d.*)?$)/.exec(decodeURIComponent(id))?.[0] ?? 'claude-haiku-4-5';
    if (action === 'invoke') return sendJson(response, 200, wholeMessage(model));
    const reply = await ask(model, body);
    if (reply.status === 429)
      return fail(429, 'Throttling', 'Too many tokens, please wait before trying again.');
    if (reply.status === 529)
      return fail(503, 'ServiceUnavailable', 'Bedrock is unable to process your request.');
    if (!reply.ok) return fail(reply.status, 'Validation', 'Scripted.');
    const events = (await reply.text()).match(/(?<=^data: ).*/gm)!;
    response.writeHead(200, { 'content-type': 'application/vnd.amazon.eventstream' });
    response.end(Buffer.concat(events.map(chunkFrame)));
  });
  return { url, accepted, forbidden, received, requests };
}

function faultOf(
  { method, url, headers }: IncomingMessage,
  body: Buffer,
  keys: { AccessKeyId: string; SecretAccessKey: string; SessionToken?: string },
): [type: string, message: string] | undefined {
  const { authorization = '' } = headers;
  if (authorization === `Bearer ${BEDROCK_API_KEY}`) return undefined;
  if (authorization.startsWith('Bearer '))
    return ['AccessDenied', 'Authentication failed: Please make sure your API Key is valid.'];
  const [, keyId, day, signed = '', signature] = AUTHORIZATION.exec(authorization) ?? [];
  const names = signed.split(';');
  const required = Object.keys(headers).filter((name) => name === 'host' || name.startsWith('x-amz-'));
  if (required.some((name) => !names.includes(name)))
    return ['IncompleteSignature', 'A header is not signed.'];
  if (keyId !== keys.AccessKeyId || headers['x-amz-security-token'] !== keys.SessionToken)
    return ['UnrecognizedClient', 'The security token included in the request is invalid.'];
  const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');
  const [path, query = ''] = url!.split('?');
  const canonical = [
    method,
    path!.split('/').map(encodeURIComponent).join('/'),
    query,
    names.map((name) => `${name}:${String(headers[name])}\n`).join(''),
    signed,
    sha256(body),
  ].join('\n');
  const scope = [day!, AWS_REGION, 'bedrock', 'aws4_request'];
  const toSign = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope.join('/'), sha256(canonical)].join('\n');
  let key = Buffer.from(`AWS4${keys.SecretAccessKey}`);
  for (const part of [...scope, toSign]) key = createHmac('sha256', key).update(part).digest();
  if (key.toString('hex') === signature) return undefined;
  return ['InvalidSignature', `No match for ${authorization}. The canonical string was '${canonical}'`];
}

/** One event of the Messages API, given as JSON. */
export function chunkFrame(event: string): Buffer {
  const payload = { bytes: Buffer.from(event).toString('base64'), p: 'abcd' };
  return frame({ ':event-type': 'chunk', ':message-type': 'event' }, payload);
}

export function exceptionFrame(type: string): Buffer {
  return frame({ ':exception-type': type, ':message-type': 'exception' }, { message: 'Scripted.' });
}

function frame(headers: Record<string, string>, payload: object): Buffer {
  const STRING_TYPE = 7;
  const head = Buffer.concat(
    Object.entries({ ...headers, ':content-type': 'application/json' }).map(([name, value]) =>
      Buffer.from([name.length, ...Buffer.from(name), STRING_TYPE, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const number = (value: number) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const withChecksum = (bytes: Buffer) => Buffer.concat([bytes, number(crc32(bytes))]);
  const prelude = withChecksum(Buffer.concat([number(16 + head.length + body.length), number(head.length)]));
  return withChecksum(Buffer.concat([prelude, head, body]));
}
