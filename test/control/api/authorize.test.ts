import { afterAll, describe, expect, test } from 'vitest';
import { TEST_ROW_IDS } from '../../../shared/evidence/test-rows.ts';
import { checkInWith, startTestPlane } from '../../support/control-plane.ts';
import { operationsAt, type Operation } from '../../support/openapi.ts';

const { url, admin, member, runner, as, keys, dump, plane, newItem, newKey, stop } = await startTestPlane();
afterAll(stop);

const work = await newItem();
const claim = await work.start();
const secretOf = async (by: typeof member, body: { kind: 'ci' | 'runner' | 'member'; member?: string }) =>
  (await by.call('POST /v1/keys', { body: { ...body, name: crypto.randomUUID() } })).secret;
await member.call('POST /v1/members', { body: { name: 'plain' } });
const { secret: otherKey } = await admin.call('POST /v1/factories', {
  body: { name: 'Other', admin: 'root' },
});
const other = as(otherKey);

const OPERATIONS = await operationsAt(url);
const ALL = OPERATIONS.filter(({ security }) => security[0]?.key);
const OF_ITEM = ALL.filter(({ path }) => path.includes('{item}'));
const OF_CLAIM = ALL.filter(({ path }) => path.startsWith('/v1/claims/'));

const SESSION = { subagent: false, digest: { turns: 0, tokens: {}, costUsd: 0, commands: [], edits: [] } };
/** Sound enough to pass the route's schemas, so that only the key decides. */
const BODIES: Record<string, unknown> = {
  'PATCH /v1/items/:item': {},
  'PUT /v1/items/:item/pull-request': {},
  'POST /v1/items/:item/comments': { body: 'x' },
  'POST /v1/items/:item/results': { name: 'x', result: 'pass' },
  'POST /v1/items/:item/artifacts': Buffer.from('x'),
  'POST /v1/items/:item/pull-requests': { repository: 'a/b', number: 1 },
  'PUT /v1/items/:item/criteria': { criteria: [] },
  'POST /v1/items/:item/findings': { findings: [{ title: 'x', severity: 'low' }] },
  'PUT /v1/items/:item/sessions/:id': SESSION,
  'PUT /v1/claims/:claim/sessions/:id': SESSION,
  'PUT /v1/claims/:claim/sessions/:id/transcript': Buffer.from('x'),
  'PUT /v1/items/:item/sessions/:id/transcript': Buffer.from('x'),
  'POST /v1/claims/:claim/access': { repository: work.repository, kind: 'read' },
  'POST /v1/claims/:claim/stages': { name: 'x', at: new Date().toISOString() },
  'PUT /v1/claims/:claim/logs/:name': Buffer.from('x'),
  'PUT /v1/claims/:claim/proofs-cause': { cause: 'set-up failed' },
  'PUT /v1/claims/:claim/checkpoint': Buffer.from('x'),
  'PUT /v1/claims/:claim/kept-folder': { path: '/x' },
  'PUT /v1/claims/:claim/set-up-failure': {},
  'POST /v1/claims/:claim/inbox': { read: [] },
  'POST /v1/items/:item/claims/:claim/patch/settle': {},
  'POST /v1/items/:item/question': { text: 'x' },
  'POST /v1/items/:item/answer': { text: 'x' },
  'POST /v1/items/:item/inbox': {},
  'POST /v1/items/:item/attachments': Buffer.from('x'),
  'PUT /v1/items/:item/looks': { heads: {} },
  'POST /v1/items/:item/merge': { heads: {} },
  'POST /v1/items/:item/amends': { reason: 'x' },
  'POST /v1/items/:item/reruns': { stage: 'checks' },
  'POST /v1/items/:item/acceptances': { criterion: 'x', reason: 'x' },
  'POST /v1/items/:item/acceptances/withdraw': { criterion: 'x' },
  'POST /v1/claims/:claim/judges/:name/groups': {
    from: 0,
    to: 0,
    attempt: 1,
    tokens: {},
    outcome: { status: 'waiting', reason: 'x' },
  },
  'PUT /v1/claims/:claim/isolation': { isolation: 'hooks' },
  'PUT /v1/claims/:claim/results/:name': { result: 'pass' },
  'PUT /v1/claims/:claim/model-use': {},
  'POST /v1/claims/:claim/changes-to-accept': { changes: [] },
  'PUT /v1/claims/:claim/tests': {
    rows: Object.fromEntries(TEST_ROW_IDS.map((id) => [id, { result: 'pass' }])),
    passedFiles: [],
  },
};

/** The distinct refusal codes that the routes give this key. */
async function codesOf(key: string | undefined, operations: Operation[], target: object = claim.ref) {
  const values = {
    ...target,
    name: 'x.log',
    batch: 'b1',
    id: 'x',
    offset: 0,
    copy: 'x',
    repository: work.repository,
    commit: 'a'.repeat(40),
    savedAt: new Date().toISOString(),
  };
  const codes = operations.map(async ({ name, method, urlWith }) => {
    const body = BODIES[name];
    const reply = await fetch(urlWith(values), {
      method,
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
      },
      body: Buffer.isBuffer(body) ? body : JSON.stringify(body),
    });
    return reply.ok ? 'allowed' : (await reply.json()).code;
  });
  return [...new Set<string>(await Promise.all(codes))].sort();
}

const needing = (...permissions: string[]) =>
  ALL.filter(({ permission }) => permissions.includes(permission));
const beyond = (...permissions: string[]) =>
  ALL.filter((one) => !needing('any', ...permissions).includes(one));

describe('each route of the OpenAPI document', () => {
  test('needs a key, but for these four', () => {
    expect(OPERATIONS.filter((one) => !ALL.includes(one)).map(({ name }) => name)).toEqual([
      'POST /v1/github/webhook',
      'POST /v1/gitea/webhook',
      'GET /healthz',
      'GET /openapi.json',
    ]);
  });

  test('refuses a missing key and an unknown one', async () => {
    expect(await codesOf(undefined, ALL)).toEqual(['bad_key']);
    expect(await codesOf('olmem_unknown', ALL)).toEqual(['bad_key']);
  });

  test.for<[string, () => string | Promise<string>, Operation[]]>([
    ["the server's", () => keys.admin, beyond('server.admin').filter(({ path }) => path !== '/metrics')],
    [
      "a member's",
      () => secretOf(member, { kind: 'member', member: 'plain' }),
      needing('server.admin', 'factory.admin', 'claims.run'),
    ],
    [
      'a CI',
      () => secretOf(member, { kind: 'ci' }),
      beyond('items.read', 'evidence.write', 'amends.request'),
    ],
    [
      'a runner',
      () => keys.runner,
      beyond('claims.run', 'items.read', 'builds.request', 'amends.request', 'hosts.read'),
    ],
    [
      'an item',
      () => claim.secret,
      beyond('items.read', 'comments.write', 'evidence.write', 'pulls.write', 'sessions.write'),
    ],
  ])('refuses %s key what its kind may not do', async ([_kind, key, operations]) => {
    expect(await codesOf(await key(), operations)).toEqual(['forbidden']);
  });

  test("refuses another item's key", async () => {
    const stranger = await (await newItem()).start();
    expect(await codesOf(stranger.secret, OF_ITEM)).toEqual(['forbidden', 'wrong_item']);
    const ofBoth = needing('items.read').filter(({ path }) => /{item}.*{claim}/.test(path));
    expect(await codesOf(stranger.secret, ofBoth, { ...stranger.ref, ...claim.params })).toEqual([
      'not_found',
    ]);
  });

  test("refuses another factory's key", async () => {
    expect(await codesOf(otherKey, OF_ITEM)).toEqual(['not_found']);
    expect(await codesOf(await secretOf(other, { kind: 'runner' }), OF_CLAIM)).toEqual(['not_found']);

    const names: Record<string, object> = {
      keys: { id: (await runner.call('GET /v1/me', {})).id },
      members: { name: 'plain' },
      hosts: { name: 'host-1' },
      repositories: { name: work.repository },
      batches: await member.call('POST /v1/batches', { body: { each: work.repository, title: 'A batch' } }),
      schedules: { name: 'nightly' },
    };
    const details = JSON.stringify({ order: { repository: work.repository } });
    await plane.services.db
      .insertInto('schedules')
      .values({ factory: 'local', name: 'nightly', id: 'x', details })
      .execute();
    const ofName = ALL.filter((one) => one.path.includes('{') && ![...OF_ITEM, ...OF_CLAIM].includes(one));
    for (const { name, method, path, urlWith } of ofName) {
      const target = urlWith(names[path.split('/')[2]!]!);
      const body = path.endsWith('/merge')
        ? '{"items":[]}'
        : method === 'PUT' || path.endsWith('/builds')
          ? '{}'
          : undefined;
      const headers = {
        authorization: `Bearer ${otherKey}`,
        ...(body && { 'content-type': 'application/json' }),
      };
      const reply = await fetch(target, { method, headers, body });
      expect(reply.status, name).toBe(404);
    }
  });

  test("that lists, shows another factory's key nothing of this one", async () => {
    await claim.access('read');
    const lists = ALL.filter(
      (one) => one.isPaged && !OF_ITEM.includes(one) && one.permission !== 'server.admin',
    );
    expect(lists.length).toBeGreaterThan(0);
    for (const { name, urlWith } of lists) {
      const read = async (key: string) =>
        (await (await fetch(urlWith({}), { headers: { authorization: `Bearer ${key}` } })).json()).entries;
      const [ours, theirs] = [await read(keys.member), await read(otherKey)];
      expect(ours, name).not.toEqual([]);
      for (const entry of ours) expect(theirs, name).not.toContainEqual(entry);
    }
  });

  test('of a claim, refuses a runner that does not hold it', async () => {
    expect(await codesOf(await secretOf(member, { kind: 'runner' }), OF_CLAIM)).toEqual(['not_claim_holder']);
  });
});

test('an ended claim can do nothing but hand over its work', async () => {
  const ended = await (await newItem()).start();
  await ended.succeed();
  const others = OF_CLAIM.filter(({ path }) => !/\/(checkpoint|kept-folder|sessions)/.test(path));
  expect(await codesOf(keys.runner, others, ended.ref)).toEqual(['claim_ended']);
  expect(await codesOf(ended.secret, ALL, ended.ref)).toEqual(['claim_ended']);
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
    const stored = await dump();
    expect(stored).toContain(made.id);
    expect(secrets.filter((secret) => stored.includes(secret))).toEqual([]);
  });

  test('a key can be narrowed, and never widened', async () => {
    const body = { kind: 'ci' as const, name: 'narrow' };
    const { secret } = await member.call('POST /v1/keys', { body: { ...body, permissions: ['items.read'] } });
    expect(await codesOf(secret, needing('evidence.write'))).toEqual(['forbidden']);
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
