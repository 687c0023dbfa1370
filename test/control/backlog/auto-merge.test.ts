import { describe, expect, test, vi } from 'vitest';
import { Refusal } from '../../../shared/errors.ts';
import { hostCheck } from '../../support/control-plane.ts';
import { startBacklog } from './harness.ts';

const AUTO = { autoMerge: true, build: true };

test('it lands by itself once it passes, and not while it fails or a failure is accepted', async () => {
  const { member, create, start, read, advance, queues } = await startBacklog();
  const item = await create(AUTO);
  const params = { item };
  const first = await start(item);
  first.push(hostCheck('unit', 'exit 0'));
  await first.finish();
  expect(await read(item)).toMatchObject({ state: 'open', verdict: 'flag' });

  const body = { criterion: 'checks:changed', reason: 'Known', heads: (await read(item)).heads };
  await member.call('POST /v1/items/:item/acceptances', { params, body });
  await advance(item);
  await queues.settled();
  expect(await read(item)).toMatchObject({
    state: 'open',
    verdict: 'pass',
    notAutoMerged: 'A failure was accepted.',
  });

  await member.call('POST /v1/items/:item/builds', { params });
  const second = await start(item);
  second.push(hostCheck('unit'));
  await second.finish();
  expect(await read(item)).toMatchObject({ state: 'merged', merges: [{ by: 'admin', verdict: 'pass' }] });
});

test("a pass on no check, or on the agent's own word, is not enough", async () => {
  const rule = 'id: said\nkind: validation\nrow: It says so\nrequire: { emitted: said }\n';
  const declared = 'id: ci\nkind: validation\nrow: CI says so\nlevel: info\nrun: { where: ci, emit: said }\n';
  const onWord = { '.outerlayer/validators/said.yaml': rule, '.outerlayer/validators/ci.yaml': declared };
  for (const files of [{ 'README.md': '' }, onWord]) {
    const { create, start, read } = await startBacklog(undefined, files);
    const item = await create(AUTO);
    const claim = await start(item);
    claim.push();
    await (
      await claim.key()
    ).call('POST /v1/items/:item/results', { params: { item }, body: { name: 'said', result: 'pass' } });
    await claim.finish();
    expect(await read(item)).toMatchObject({
      state: 'open',
      verdict: 'pass',
      notAutoMerged: 'No runner and no CI has run a check on it.',
    });
  }
});

test('it needs the right to merge, when it is asked for and when it is due', async () => {
  const { member, create, edit, start, read, list, newKey, narrowMember } = await startBacklog();
  const writer = await narrowMember('writer', ['items.read', 'items.write', 'builds.request']);
  await expect(create(AUTO, writer)).rejects.toThrow('lacks the permission pulls.merge');
  expect(await list()).toEqual([]);
  await expect(edit(await create({}, writer), { autoMerge: true }, writer)).rejects.toThrow('pulls.merge');

  const item = await create({ build: true });
  await edit(item, { autoMerge: true }, await newKey('member', 'leaver'));
  const claim = await start(item);
  await member.call('DELETE /v1/members/:name', { params: { name: 'leaver' } });
  claim.push();
  await claim.finish();
  const shown = await read(item);
  expect([shown.state, shown.verdict, shown.autoMerge]).toEqual(['open', 'pass', undefined]);
  const { entries } = await member.call('GET /v1/items/:item/comments', { params: { item } });
  expect(entries.at(-1)!.body).toContain('leaver switched it on and may no longer merge');
});

test('a paused item waits, and one that a member took out of the queue stays out', async () => {
  const { member, create, build, read, advance, queues } = await startBacklog();
  const item = await create(AUTO);
  const params = { item };
  await member.call('POST /v1/items/:item/pause', { params });
  await build(item);
  expect((await read(item)).queued).toBeUndefined();

  queues.pause();
  await member.call('POST /v1/items/:item/resume', { params });
  await advance(item);
  expect((await read(item)).queued).toMatchObject({ place: 1 });
  await member.call('POST /v1/items/:item/cancel', { params });
  await advance(item);
  await queues.settled();
  expect(await read(item)).toMatchObject({ state: 'open', leftQueue: { code: 'cancelled' } });
});

test('work that was built for an older text does not land by itself', async () => {
  const { create, edit, build, start, read } = await startBacklog();
  const item = await create({ build: true });
  await build(item);
  await edit(item, { body: 'Something else', autoMerge: true });
  await (await start(item)).finish();
  expect(await read(item)).toMatchObject({
    state: 'open',
    verdict: 'pass',
    notAutoMerged: expect.stringContaining('an edit'),
  });
});

describe('once it is in the queue', () => {
  async function queued() {
    const backlog = await startBacklog();
    const { create, start, queues, advance, read } = backlog;
    const item = await create(AUTO);
    const claim = await start(item);
    claim.push();
    const { checks } = await backlog.activities.fixHeads(claim.ref);
    const params = { ...claim.params, name: checks[0]! };
    await backlog.runner.call('PUT /v1/claims/:claim/results/:name', { params, body: { result: 'pass' } });
    queues.pause();
    await backlog.activities.release(claim.ref, { status: 'succeeded' });
    expect((await read(item)).queued).toBeDefined();
    const post = (action: string, body?: object) =>
      backlog.member.call(`POST /v1/items/:item/${action}`, { params: { item }, body });
    const settled = async () => (await advance(item), await queues.settled(), (await read(item)).state);
    return { ...backlog, item, post, settled };
  }

  test.for<[string, (queue: Awaited<ReturnType<typeof queued>>) => Promise<unknown>]>([
    ['switching it off', ({ edit, item }) => edit(item, { autoMerge: false })],
    ['a pause', ({ post }) => post('pause')],
    ['another item to wait for', async ({ create, edit, item }) => edit(item, { after: [await create()] })],
    [
      'an edit',
      async ({ edit, start, item }) => (
        await edit(item, { body: 'The opposite' }),
        (await start(item)).finish()
      ),
    ],
    [
      'new criteria from `emit`',
      async ({ member, start, item }) => {
        await member.call('PUT /v1/items/:item/criteria', {
          params: { item },
          body: { criteria: [{ id: 'A', text: 'More' }] },
        });
        await (await start(item)).finish();
      },
    ],
    [
      'a cancel of the build that took it out',
      async ({ post, advance, item }) => (await post('builds'), await advance(item), post('cancel')),
    ],
  ])('%s keeps it from landing', async ([_name, change]) => {
    const queue = await queued();
    await change(queue);
    expect([await queue.settled(), (await queue.read(queue.item)).queued]).toEqual(['open', undefined]);
  });

  test("a member's own request lands it, although it is paused", async () => {
    const { post, read, item, settled } = await queued();
    await post('merge', { heads: (await read(item)).heads, wait: false });
    await post('pause');
    expect(await settled()).toBe('merged');
  });

  test("it waits for the forge's own checks, and tries again after a refusal once they have changed", async () => {
    const { plane, db, read, item, settled } = await queued();
    const [{ head }] = (await read(item)).pullRequests;
    const checkIs = (state: string) =>
      db
        .updateTable('pullRequests')
        .set({ checks: JSON.stringify({ head, checks: [{ name: 'ci', state }] }) })
        .execute();
    vi.spyOn(plane.services.forges.of({ forge: 'git' }), 'merge').mockRejectedValueOnce(
      new Refusal(424, 'forge_refused', 'A check is required.'),
    );
    expect([await settled(), await settled()]).toEqual(['open', 'open']);
    await checkIs('waiting');
    expect([await settled(), (await read(item)).notAutoMerged]).toEqual([
      'open',
      'The forge\'s check "ci" has not passed.',
    ]);
    await checkIs('pass');
    expect(await settled()).toBe('merged');
  });
});
