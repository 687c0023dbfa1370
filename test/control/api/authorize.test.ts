import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { routes, type RouteName } from '../../../shared/api/routes.ts';
import type { Client } from '../../../shared/client/client.ts';
import { checkInWith, startTestPlane } from '../../support/control-plane.ts';

const { admin, member, runner, as, keys, folder, plane, newItem, newKey, stop } = await startTestPlane();
afterAll(stop);

const work = await newItem();
const claim = await work.start();
const ci = await newKey('ci');
const other = as((await admin.call('POST /v1/factories', { body: { name: 'Other', admin: 'root' } })).secret);
const otherRunner = as((await other.call('POST /v1/keys', { body: { kind: 'runner', name: 'r' } })).secret);

const ALL = Object.keys(routes) as RouteName[];
const OF_ITEM = ALL.filter((name) => name.includes('/:item'));
const OF_CLAIM = ALL.filter((name) => name.includes(' /v1/claims/'));

/** Sound enough to pass the route's schemas, so that only the key decides. */
const BODIES: Partial<Record<RouteName, unknown>> = {
  'PUT /v1/items/:item/pull-request': {},
  'POST /v1/items/:item/comments': { body: 'x' },
  'POST /v1/items/:item/results': { name: 'x', result: 'pass' },
  'POST /v1/items/:item/artifacts': Buffer.from('x'),
  'POST /v1/items/:item/pull-requests': { repository: 'a/b', number: 1 },
  'PUT /v1/items/:item/criteria': { criteria: [] },
  'POST /v1/items/:item/findings': { findings: [{ title: 'x', severity: 'low' }] },
  'PUT /v1/items/:item/sessions/:id': {
    subagent: false,
    digest: { turns: 0, tokens: {}, costUsd: 0, commands: [], edits: [] },
  },
  'PUT /v1/items/:item/sessions/:id/transcript': Buffer.from('x'),
  'POST /v1/claims/:claim/access': { repository: work.repository, kind: 'read' },
  'POST /v1/claims/:claim/stages': { name: 'x', at: new Date().toISOString() },
  'PUT /v1/claims/:claim/logs/:name': Buffer.from('x'),
  'PUT /v1/claims/:claim/proofs-cause': { cause: 'set-up failed' },
  'POST /v1/items/:item/amends': { reason: 'x' },
  'POST /v1/items/:item/reruns': { stage: 'checks' },
  'POST /v1/items/:item/acceptances': { criterion: 'x', reason: 'x' },
  'POST /v1/claims/:claim/judges/:name/groups': {
    from: 0,
    to: 0,
    attempt: 1,
    tokens: {},
    outcome: { status: 'waiting', reason: 'x' },
  },
  'PUT /v1/claims/:claim/isolation': { isolation: 'hooks' },
  'PUT /v1/claims/:claim/results/:name': { result: 'pass' },
};

/** The distinct refusal codes that the routes give this client. */
async function codesOf(client: Client, names: RouteName[], target = { ...work.params, ...claim.params }) {
  const params = { ...target, name: 'x.log', id: 'x' };
  const codes = names.map((name) =>
    client
      .call(name, { params, query: { name: 'x', offset: 0, copy: 'x' }, body: BODIES[name] } as never)
      .then(
        () => 'allowed',
        (error: { code: string }) => error.code,
      ),
  );
  return [...new Set(await Promise.all(codes))];
}

const needing = (...permissions: string[]) =>
  ALL.filter((name) => permissions.includes(routes[name].permission));
const beyond = (...permissions: string[]) =>
  ALL.filter((name) => !needing('any', ...permissions).includes(name));

test('every route refuses an unknown key', async () => {
  expect(await codesOf(as('olmem_unknown'), ALL)).toEqual(['bad_key']);
});

test.each<[string, Client, RouteName[]]>([
  ["the server's", admin, beyond('server.admin')],
  ["a member's", await newKey('member', 'plain'), needing('server.admin', 'factory.admin', 'claims.run')],
  ['a CI', ci, beyond('items.read', 'evidence.write', 'amends.request')],
  ['a runner', runner, beyond('claims.run', 'items.read', 'builds.request', 'amends.request', 'hosts.read')],
  [
    'an item',
    claim.build,
    beyond('items.read', 'comments.write', 'evidence.write', 'pulls.write', 'sessions.write'),
  ],
])('%s key is refused whatever its kind may not do', async (_kind, client, names) => {
  expect(await codesOf(client, names)).toEqual(['forbidden']);
});

test("another factory's items and claims are not found", async () => {
  expect(await codesOf(other, OF_ITEM)).toEqual(['not_found']);
  expect(await codesOf(otherRunner, OF_CLAIM)).toEqual(['not_found']);
  const { id } = await ci.call('GET /v1/me', {});
  await expect(other.call('DELETE /v1/keys/:id', { params: { id } })).rejects.toMatchObject({ status: 404 });
});

test('an item key acts on its own item alone', async () => {
  const stranger = await (await newItem()).start();
  expect((await codesOf(stranger.build, OF_ITEM)).sort()).toEqual(['forbidden', 'wrong_item']);
  const own = { item: stranger.ref.item, ...claim.params };
  await expect(
    stranger.build.call('GET /v1/items/:item/claims/:claim', { params: own }),
  ).rejects.toMatchObject({ status: 404 });
});

test("a claim's routes answer its holder alone", async () => {
  expect(await codesOf(await newKey('runner'), OF_CLAIM)).toEqual(['not_claim_holder']);
});

test('an ended claim can do nothing', async () => {
  const ended = await (await newItem()).start();
  await ended.succeed();
  expect(await codesOf(runner, OF_CLAIM, ended.ref)).toEqual(['claim_ended']);
  expect(await codesOf(ended.build, ALL, ended.ref)).toEqual(['claim_ended']);
});

test('a new item key stops the earlier one', async () => {
  const { params, build } = await (await newItem()).start();
  const { secret } = await runner.call('POST /v1/claims/:claim/key', { params });
  await expect(build.call('GET /v1/me', {})).rejects.toMatchObject({ code: 'key_revoked' });
  expect(await as(secret).call('GET /v1/me', {})).toMatchObject({ kind: 'item' });
});

describe('accounts', () => {
  test('each kind of key has its prefix, and no secret is in the store', async () => {
    const made = await member.call('POST /v1/keys', { body: { kind: 'ci', name: 'x' } });
    const secrets = [keys.admin, keys.member, made.secret, keys.runner, claim.secret];
    expect(secrets.map((secret) => secret.split('_')[0])).toEqual([
      'oladmin',
      'olmem',
      'olci',
      'olrun',
      'olitem',
    ]);
    const stored = ['records.db', 'records.db-wal']
      .map((file) => readFileSync(join(folder, file), 'latin1'))
      .join('');
    expect(stored).toContain(made.id);
    expect(secrets.filter((secret) => stored.includes(secret))).toEqual([]);
  });

  test('a key can be narrowed, and never widened', async () => {
    const body = { kind: 'ci' as const, name: 'narrow' };
    const { secret } = await member.call('POST /v1/keys', { body: { ...body, permissions: ['items.read'] } });
    expect(await codesOf(as(secret), needing('evidence.write'))).toEqual(['forbidden']);
    await expect(
      member.call('POST /v1/keys', { body: { ...body, permissions: ['claims.run'] } }),
    ).rejects.toThrow('cannot have claims.run');
  });

  test("a removed member's key stops, and the last administrator stays", async () => {
    const leaver = await newKey('member', 'leaver');
    await member.call('DELETE /v1/members/:name', { params: { name: 'leaver' } });
    await expect(leaver.call('GET /v1/me', {})).rejects.toMatchObject({ code: 'key_revoked' });
    await expect(
      member.call('DELETE /v1/members/:name', { params: { name: 'admin' } }),
    ).rejects.toMatchObject({ code: 'last_admin' });
  });

  test.each([
    ['local', 'factory_exists'],
    ['a..b', 'bad_name'],
  ])('the factory name %s is refused', async (name, code) => {
    await expect(admin.call('POST /v1/factories', { body: { name, admin: 'root' } })).rejects.toMatchObject({
      code,
    });
  });

  test("another factory's runner of the same name has a queue of its own", async () => {
    const { secret } = await other.call('POST /v1/keys', { body: { kind: 'runner', name: 'second' } });
    expect(await as(secret).call('POST /v1/hosts/check-in', { body: checkInWith(secret) })).toMatchObject({
      hostQueue: expect.stringMatching(/^host\/other-[0-9a-f]{8}\/host-1$/),
    });
  });

  test('the local keys are kept while they work, and a lost one is replaced', async () => {
    expect(await plane.bootstrapLocal(keys)).toEqual(keys);
    const renewed = await plane.bootstrapLocal({ ...keys, runner: 'lost' });
    expect(renewed).toEqual({ ...keys, runner: expect.stringMatching(/^olrun_/) });
    await expect(runner.call('GET /v1/me', {})).rejects.toMatchObject({ code: 'key_revoked' });
    const successor = as(renewed.runner);
    await successor.call('POST /v1/hosts/check-in', {
      body: checkInWith(renewed.runner),
    });
    expect(await successor.call('GET /v1/claims/:claim', { params: claim.params })).toMatchObject({
      item: work.item,
    });
  });
});
