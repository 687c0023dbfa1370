import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { createAppAuth } from '@octokit/auth-app';
import { verify } from '@octokit/webhooks-methods';
import { expect, onTestFinished, test } from 'vitest';
import { type Json, Operation } from './description.ts';
import { startGitHub } from './index.ts';

async function setUp() {
  const github = await startGitHub();
  const repository = github.repository('acme/shop');
  const caller = (secret: string) => async (line: string, body?: object) => {
    const [method, path] = line.replace('~', '/repos/acme/shop').split(' ');
    const headers = { authorization: `Bearer ${secret}` };
    const reply = await fetch(github.apiUrl + path, { method, headers, body: JSON.stringify(body) });
    return { status: reply.status, headers: reply.headers, json: (await reply.json()) as Json };
  };
  const jwt = await createAppAuth({ appId: github.app.id, privateKey: github.app.privateKey })({
    type: 'app',
  });
  const asApp = caller(jwt.token);
  const { id } = (await asApp('GET ~/installation')).json;
  const mint = (scope: object = {}) => asApp(`POST /app/installations/${id}/access_tokens`, scope);
  return { github, repository, caller, asApp, id, mint, call: caller((await mint()).json.token) };
}

test('the App is known by its JWT, and gets no token while suspended or removed', async () => {
  const { github, asApp, call, id, mint } = await setUp();
  expect((await asApp('GET /app')).json.slug).toBe('outerlayer');
  expect((await call('GET /app')).status).toBe(401);
  github.setInstallation('acme', 'suspended');
  expect((await asApp(`GET /app/installations/${id}`)).json.suspended_at).not.toBeNull();
  expect([(await mint()).status, (await call('GET ~')).status]).toEqual([403, 403]);
  github.setInstallation('acme', 'removed');
  expect([(await mint()).status, (await call('GET ~')).status]).toEqual([404, 401]);
});

test('a token is held to its repositories, permissions and lifetime, in git and in the API', async () => {
  const { github, repository, caller, mint } = await setUp();
  github.repository('acme/other');
  const tokenFor = async (contents: string) =>
    (await mint({ repositories: ['shop'], permissions: { contents } })).json.token;
  const [read, write] = [await tokenFor('read'), await tokenFor('write')];
  const clone = repository.bare.clone();
  const remote = (token: string) => repository.cloneUrl.replace('//', `//x-access-token:${token}@`);
  const commit = clone.commit({ a: 'a' });
  expect((await clone.tryGit('fetch', remote(read))).ok).toBe(true);
  expect((await clone.tryGit('push', remote(read), 'main')).output).toContain('403');
  expect((await clone.tryGit('push', remote(write), 'main')).ok).toBe(true);
  expect(repository.head('main')).toBe(commit);
  expect((await clone.tryGit('fetch', remote(read).replace('shop', 'other'))).output).toContain('not found');
  expect((await caller(read)('GET ~')).status).toBe(200);
  expect((await caller(read)('GET ~/pulls')).status).toBe(403);
  expect((await caller(read)('GET /repos/acme/other')).status).toBe(404);
  expect((await mint({ permissions: { administration: 'write' } })).status).toBe(422);
  github.app.expireTokens();
  expect((await clone.tryGit('fetch', remote(read))).output).toContain('Authentication failed');
});

test('a pull request opens once, follows its branch and is squashed', async () => {
  const { repository, call } = await setUp();
  repository.push('topic', { a: 'a' });
  const open = () => call('POST ~/pulls', { title: 'Title', head: 'topic', base: 'main' });
  expect([(await open()).status, (await open()).status]).toEqual([201, 422]);
  const head = repository.push('topic', { b: 'b' });
  expect((await call('GET ~/pulls/1')).json).toMatchObject({ mergeable: null, head: { sha: head } });
  expect((await call('GET ~/pulls/1')).json.mergeable).toBe(true);
  expect((await call('PATCH ~/pulls/1', { title: 'New' })).json.title).toBe('New');
  repository.forkPull('topic', { c: 'c' });
  expect((await call('GET ~/pulls?head=acme:topic')).json).toMatchObject([{ number: 1 }]);
  repository.review(1, { state: 'APPROVED', comments: [{ path: 'a', line: 1, body: 'Why?' }] });
  expect((await call('GET ~/pulls/1/reviews')).json).toMatchObject([{ state: 'APPROVED' }]);
  expect((await call('GET ~/pulls/1/comments')).json).toMatchObject([{ body: 'Why?' }]);
  repository.checkRun(head, 'unit', 'failure');
  expect((await call(`GET ~/commits/${head}/check-runs`)).json.check_runs).toMatchObject([{ name: 'unit' }]);
  await call(`POST ~/statuses/${head}`, { state: 'success' });
  expect((await call(`GET ~/commits/${head}/status`)).json.state).toBe('success');
  const squash = repository.squashMerge(1);
  expect((await call(`GET ~/commits/${squash}/pulls`)).json).toMatchObject([{ number: 1, state: 'closed' }]);
});

test('issues carry their type and labels, comments come in pages, and a fault passes', async () => {
  const { github, repository, call } = await setUp();
  repository.issue({ type: 'Bug', labels: ['urgent'] });
  expect((await call('GET ~/issues/1')).json).toMatchObject({
    type: { name: 'Bug' },
    labels: [{ name: 'urgent' }],
  });
  repository.forkPull('topic', { a: 'a' });
  for (const body of ['a', 'b']) repository.comment(2, body);
  github.fail(/^POST .*comments/, 'rate-limit');
  expect((await call('POST ~/issues/2/comments', { body: 'c' })).status).toBe(403);
  const { id } = (await call('POST ~/issues/2/comments', { body: 'c' })).json;
  await call(`PATCH ~/issues/comments/${id}`, { body: 'd' });
  expect((await call('GET ~/issues/2/comments')).headers.get('link')).toContain('page=2>; rel="next"');
  expect((await call('GET ~/issues/comments?page=2&since=2020-01-01T00:00:00Z')).json).toMatchObject([
    { body: 'd' },
  ]);
});

test("a request or reply that breaks GitHub's description is a violation", async () => {
  const { github, call } = await setUp();
  await call('GET ~/pulls?state=merged');
  await call('POST ~/pulls', { head: 'a', bse: 'main' });
  expect(github.violations.splice(0)).toEqual([
    expect.stringContaining('allowed values'),
    expect.stringContaining('no field bse'),
  ]);
  expect(new Operation('GET /app').replyProblems(200, { id: 'one' })).toHaveLength(1);
});

test('webhooks are signed, and can be dropped, held and repeated', async () => {
  const { github, repository } = await setUp();
  const { webhooks } = github;
  const received: string[] = [];
  const receive = async (request: IncomingMessage, response: ServerResponse) => {
    const body = await text(request);
    const signed = await verify(webhooks.secret, body, String(request.headers['x-hub-signature-256']));
    if (signed) received.push(JSON.parse(body).ref);
    response.writeHead(signed ? 200 : 401).end();
  };
  const server = createServer((...exchange) => void receive(...exchange)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  webhooks.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  for (const mode of ['drop', 'hold', 'deliver'] as const) {
    webhooks.mode = mode;
    repository.push(mode, { a: 'a' });
  }
  await webhooks.release();
  await webhooks.send(webhooks.deliveries.at(-1)!);
  expect(await webhooks.send(webhooks.deliveries[0]!, 'wrong')).toBe(401);
  expect(received).toEqual(['refs/heads/deliver', 'refs/heads/hold', 'refs/heads/deliver']);
});
