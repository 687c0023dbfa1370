import { once } from 'node:events';
import { request } from 'node:http';
import { Validator } from '@seriousme/openapi-schema-validator';
import { afterAll, expect, test } from 'vitest';
import { createServer } from '../../../control/api/server.ts';
import { ControlSettings } from '../../../shared/schemas/settings.ts';
import { startTestPlane } from '../../support/control-plane.ts';
import { startGitHub } from '../../support/github/index.ts';
import { operationsAt } from '../../support/openapi.ts';
import { settingsFor } from '../forges/github/harness.ts';

const { url, keys, plane, newItem, stop } = await startTestPlane();
afterAll(stop);
const operations = await operationsAt(url);
const { ref } = await (await newItem()).start();
const values = { ...ref, name: 'x.log', id: 'x', offset: 0, copy: 'x', savedAt: new Date().toISOString() };
const KEYS: Record<string, string> = { 'server.admin': keys.admin, 'claims.run': keys.runner };
const headersFor = (permission: string) => ({ authorization: `Bearer ${KEYS[permission] ?? keys.member}` });

/** The status for a request that announces this many bytes, and sends none. */
async function statusFor(target: string, method: string, bytes: number, headers: object) {
  const sent = request(target, {
    method,
    headers: { ...headers, 'content-type': 'application/json', 'content-length': bytes },
  });
  sent.flushHeaders();
  const [reply] = await once(sent, 'response');
  sent.destroy();
  return reply.statusCode;
}

test('the document is valid OpenAPI 3.1', async () => {
  const document = await (await fetch(`${url}/openapi.json`)).json();
  expect(await new Validator().validate(document)).toEqual({ valid: true });
});

test('it has every route that the server has under /v1', async () => {
  const served: string[] = [];
  const server = createServer(plane.services);
  server.addHook('onRoute', (route) => void served.push(`${String(route.method)} ${route.url}`));
  await server.ready();
  await server.close();
  const ofApi = (names: string[]) => names.filter((name) => /^(?!HEAD)\w+ \/v1\//.test(name)).sort();
  expect(ofApi(served)).toContain('POST /v1/github/webhook');
  expect(ofApi(operations.map(({ name }) => name))).toEqual(ofApi(served));
});

test('each body has a stated limit, and one byte more is refused before it is sent', async () => {
  const withBody = operations.filter(({ requestBody, permission }) => requestBody && permission);
  expect(withBody.length).toBeGreaterThan(0);
  for (const { name, method, requestBody, permission, urlWith } of withBody) {
    const bytes = requestBody['x-max-bytes'] + 1;
    expect(await statusFor(urlWith(values), method, bytes, headersFor(permission)), name).toBe(413);
  }
});

test('the webhook takes no key in place of a signature, and holds to its limit', async () => {
  const served = await startTestPlane({
    settings: ControlSettings.parse({ github: settingsFor(await startGitHub()) }),
  });
  const { urlWith, requestBody } = (await operationsAt(served.url)).find(
    ({ security }) => security[0]?.signature,
  )!;
  const withKey = { authorization: `Bearer ${served.keys.member}` };
  expect(await statusFor(urlWith({}), 'POST', 2, withKey)).toBe(401);
  const signed = { 'x-hub-signature-256': 'sha256=00' };
  expect(await statusFor(urlWith({}), 'POST', requestBody['x-max-bytes'] + 1, signed)).toBe(413);
  await served.stop();
});

test('every list is paged, 200 at most, unless it is part of one item or claim, or has a limit of its own', async () => {
  const lists = operations.filter(
    ({ method, reply }) =>
      method === 'GET' &&
      Object.values<{ type: string }>(reply?.properties ?? {}).some(({ type }) => type === 'array'),
  );
  const unpaged = lists.filter(({ isPaged, path }) => !isPaged && !/{(item|claim)}/.test(path));
  expect(unpaged.map(({ name }) => name)).toEqual([
    'GET /v1/me',
    'GET /v1/batches/:batch',
    'GET /v1/queues',
    'GET /v1/report',
    'GET /v1/repositories/:name/policy',
    'GET /v1/schedules',
  ]);
  for (const { name, permission, urlWith } of lists.filter(({ isPaged }) => isPaged)) {
    const statusAt = async (limit: number) =>
      (await fetch(urlWith({ ...values, limit }), { headers: headersFor(permission) })).status;
    expect([await statusAt(200), await statusAt(201)], name).toEqual([200, 400]);
  }
});
