import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { credentialProblem, modelRoute } from '../../../supervisor/agents/claude/model.ts';
import { API_KEY, OAUTH_TOKEN } from '../../support/claude-home.ts';
import { startMetered } from '../../support/metered-gateway.ts';

async function start(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/proxy/`;
  const { url, settings, credentialFile } = await startMetered(API_KEY, { baseUrl });
  const post = (path = '/v1/messages', init: RequestInit = {}) =>
    fetch(`${url}/model${path}`, { method: 'POST', body: '{}', ...init });
  return { server, settings, credentialFile, post };
}

test("each request carries the file's present credential, and none of the sandbox's", async () => {
  const { post, credentialFile } = await start(({ url, headers }, response) =>
    response.end(JSON.stringify({ url, ...headers })),
  );
  const headers = { 'x-api-key': 'own', authorization: 'Bearer own', cookie: 'own', 'anthropic-beta': 'one' };
  const first = await (await post('/v1/messages?beta=true', { headers })).text();
  writeFileSync(credentialFile, OAUTH_TOKEN);
  const second = await (await post('/v1/messages/count_tokens', { headers })).text();
  rmSync(credentialFile);

  expect(JSON.parse(first)).toMatchObject({ url: '/proxy/v1/messages?beta=true', 'x-api-key': API_KEY });
  expect(JSON.parse(second)).toMatchObject({
    authorization: `Bearer ${OAUTH_TOKEN}`,
    'anthropic-beta': 'one,oauth-2025-04-20',
  });
  expect(first + second).not.toContain('own');
  expect((await post()).status).toBe(401);
});

test("the rest of the model's host is refused", async () => {
  let reached = 0;
  const { post } = await start((_, response) => response.end(String(++reached)));
  for (const path of [
    '/v1/files',
    '/v1/messages/batches',
    '/v1/messages/..%2ffiles',
    '/api/oauth/profile',
    '',
  ]) {
    expect((await post(path)).status, path).toBe(403);
  }
  expect((await post('/v1/messages', { method: 'DELETE' })).status).toBe(405);
  expect(reached).toBe(0);
});

test('an answer is streamed', async () => {
  const { post } = await start((_, response) => response.write('first'));
  const reader = (await post()).body!.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe('first');
  await reader.cancel();
});

test('a model that has never answered is named', async () => {
  const { post, server } = await start(() => {});
  server.close();
  expect(await (await post()).text()).toContain('Check runner.claude.baseUrl');
});

test.each([
  ['\n', 'is empty'],
  [`ANTHROPIC_API_KEY=${API_KEY}`, 'more than a credential'],
  [Buffer.from(`\ufeff${API_KEY}`, 'utf16le'), 'UTF-16'],
  ['k'.repeat(5000), 'at most 4096 bytes'],
])(
  'an unusable credential file gives no route, and its cause without its content (%#)',
  async (content, cause) => {
    const { settings, credentialFile } = await start(() => {});
    writeFileSync(credentialFile, content);
    expect(modelRoute(settings)).toBeUndefined();
    expect(credentialProblem(settings)).toContain(cause);
    expect(credentialProblem(settings)).not.toContain(API_KEY);
  },
);
