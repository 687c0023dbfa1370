import { expect, test } from 'vitest';
import { reviewBudgets } from '../../../control/claims/holds.ts';
import { now } from '../../../control/store/values.ts';
import { startBacklog } from './harness.ts';

test('urgent claims go first, and within another priority an amend goes before a build', async () => {
  const { member, create, edit, build, advance, list } = await startBacklog();
  const amended = async (priority: string) => {
    const item = await create({ priority, build: true });
    await build(item);
    return item;
  };
  const [lowAmend, amend] = [await amended('low'), await amended('normal')];
  const [low, first, second, raised] = [
    await create({ priority: 'low', build: true }),
    await create({ build: true }),
    await create({ build: true }),
    await create({ build: true }),
  ];
  const urgent = await create({ priority: 'urgent', build: true });
  for (const item of [lowAmend, amend])
    await member.call('POST /v1/items/:item/amends', { params: { item }, body: { reason: 'More' } });
  await edit(raised, { priority: 'urgent' });

  const order = [urgent, raised, amend, first, second, lowAmend, low];
  const keys = [];
  for (const item of order) keys.push((await advance(item))!.turn.priorityKey);
  expect(keys).toEqual([1, 1, 2, 3, 3, 4, 5]);
  const { claims } = await member.call('GET /v1/queues', {});
  expect(claims.map(({ item, place }) => [item, place])).toEqual(order.map((item, at) => [item, at + 1]));
  expect(await list({ search: `#${amend}` })).toMatchObject([{ claim: { queue: 'amend', place: 3 } }]);
});

test('a build waits until each item before it is merged', async () => {
  const { create, build, merge, advance, offer, read, woken } = await startBacklog();
  const [one, two] = [await create({ build: true }), await create({ build: true })];
  const item = await create({ after: [one, two, one], build: true });
  expect((await advance(item))!.turn.heldFor).toBe(`The merge of item ${one}, item ${two}.`);
  expect((await offer(item)).outcome).toEqual({ status: 'requeue', code: 'held' });

  for (const [earlier, heldFor] of [
    [one, `The merge of item ${two}.`],
    [two, undefined],
  ] as const) {
    await build(earlier);
    await woken();
    await merge(earlier);
    expect(await woken()).toContain(item);
    expect((await advance(item))!.turn.heldFor).toBe(heldFor);
  }
  expect((await offer(item)).outcome.status).toBe('succeeded');
  expect(await read(item)).toMatchObject({
    after: [{ state: 'merged' }, { state: 'merged' }],
    claims: [{ status: 'running' }],
  });
  expect((await read(item)).claims[0]!.waitingFor).toBeUndefined();
});

test('an unknown item and a cycle are refused by name, and change nothing', async () => {
  const { create, edit, read, list } = await startBacklog();
  const first = await create();
  const third = await create({ after: [await create({ after: [first] })] });
  await expect(create({ after: [first, 99] })).rejects.toThrow('There is no item 99');
  await expect(edit(first, { title: 'New', after: [third] })).rejects.toThrow(
    `cannot wait for item ${third}`,
  );
  await expect(edit(first, { after: [first] })).rejects.toThrow('cannot wait for itself');
  expect(await read(first)).toMatchObject({ title: 'A change' });
  expect([(await list()).length, await create()]).toEqual([3, 4]);

  const outcomes = await Promise.allSettled([edit(4, { after: [third] }), edit(first, { after: [4] })]);
  expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
});

test('an item after one that was closed unmerged needs a person, until it is edited', async () => {
  const { member, create, edit, advance, list } = await startBacklog();
  const closed = await create();
  const item = await create({ after: [closed], build: true });
  await member.call('POST /v1/items/:item/close', { params: { item: closed } });
  await advance(closed);
  expect(await list({ state: 'needs-person' })).toMatchObject([
    { item, cause: { kind: 'blocked', text: expect.stringContaining(`item ${closed}, which was closed`) } },
  ]);
  expect((await advance(item))!.turn.heldFor).toBeDefined();

  await edit(item, { after: [] });
  expect((await advance(item))!.turn).toEqual({ priorityKey: 3 });
  expect(await list({ state: 'queued' })).toMatchObject([{ item, claim: { place: 1 } }]);
});

test('a spent budget holds each new agent and no other claim, until it is raised or a day has passed', async () => {
  const { member, plane, db, create, start, offer, advance, read, woken } = await startBacklog();
  const setBudget = (dailyUsd: number | null) => member.call('PUT /v1/budget', { body: { dailyUsd } });
  await setBudget(5);
  const [spender, waiting] = [await create({ build: true }), await create({ build: true })];
  const claim = await start(spender);
  await claim.spend(4.99);
  expect((await advance(waiting))!.turn.heldFor).toBeUndefined();
  await claim.spend(5);
  claim.push();
  await claim.finish();
  expect(await member.call('GET /v1/budget', {})).toEqual({ dailyUsd: 5, spentUsd: 5 });

  expect((await offer(waiting)).outcome).toEqual({ status: 'requeue', code: 'held' });
  expect((await read(waiting)).claims[0]!.waitingFor).toContain('daily budget of $5.00');
  await member.call('POST /v1/items/:item/reruns', { params: { item: spender }, body: { stage: 'checks' } });
  expect((await offer(spender)).outcome.status).toBe('succeeded');

  await woken();
  await reviewBudgets(plane.services, () => true);
  expect(await woken()).toEqual([]);
  await setBudget(6);
  expect([await woken(), (await advance(waiting))!.turn.heldFor]).toEqual([[waiting], undefined]);

  await setBudget(5);
  expect((await advance(waiting))!.turn.heldFor).toBeDefined();
  await db
    .updateTable('claims')
    .set({ spentAt: now(-24.1 * 3_600_000) })
    .where('id', '=', claim.ref.claim)
    .execute();
  await reviewBudgets(plane.services, () => true);
  expect([await woken(), (await offer(waiting)).outcome.status]).toEqual([[waiting], 'succeeded']);
});

test('an item is woken by the merge before it, also when that item is being built again', async () => {
  const { member, queues, create, build, read, advance, woken } = await startBacklog();
  const params = { item: await create({ build: true }) };
  const item = await create({ after: [params.item], build: true });
  await build(params.item);
  await member.call('POST /v1/items/:item/merge', {
    params,
    body: { heads: (await read(params.item)).heads },
  });
  await queues.settled();
  await member.call('POST /v1/items/:item/builds', { params });
  await woken();
  await advance(params.item);
  expect(await woken()).toContain(item);
});

test('a claim behind a held one is shown as held, and a blocked item as not ready', async () => {
  const { member, create, edit, build, advance } = await startBacklog();
  const [earlier, item] = [await create(), await create({ build: true })];
  await build(item);
  await edit(item, { after: [earlier] });
  await member.call('POST /v1/items/:item/builds', { params: { item } });
  await member.call('POST /v1/items/:item/reruns', { params: { item }, body: { stage: 'checks' } });
  const waitingFor = `The merge of item ${earlier}.`;
  expect((await member.call('GET /v1/queues', {})).claims).toMatchObject([{ waitingFor }, { waitingFor }]);

  await member.call('POST /v1/items/:item/close', { params: { item: earlier } });
  await advance(earlier);
  expect(await member.call('GET /v1/item-counts', {})).toMatchObject({ 'needs-person': 1, ready: 0 });
});
