import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { readyIn, standingOf } from '../../../shared/evidence/standing.ts';
import { startBacklog } from './harness.ts';

const NAMES = ['acme/svc-a', 'acme/svc-b', 'acme/web', 'other/svc-c'];
const ORDER = { title: 'Update the licence', build: true };

test('a batch has one item for each repository that matches, which holds that one alone', async () => {
  const { member, origins, advance, list } = await startBacklog(NAMES);
  await member.call('POST /v1/repositories', {
    body: { url: origins['acme/web']!.folder, name: 'acme/web' },
  });
  const repositoriesOf = async (each: string) => {
    const { batch } = await member.call('POST /v1/batches', { body: { ...ORDER, each } });
    return (await list({ batch })).map(({ repository }) => repository).reverse();
  };
  expect(await repositoriesOf('ACME/svc-*')).toEqual(['acme/svc-a', 'acme/svc-b']);
  expect(await repositoriesOf('svc-?')).toEqual(['acme/svc-a', 'acme/svc-b', 'other/svc-c']);
  expect(await repositoriesOf('*')).toEqual(NAMES);
  expect(await advance(1)).toMatchObject({ repositories: ['acme/svc-a'], requestedBy: 'admin' });
});

test('a batch is made whole or not at all, and once for a request that is sent twice', async () => {
  const { member, db, list, woken } = await startBacklog(NAMES);
  const make = (more: object) => member.call('POST /v1/batches', { body: { ...ORDER, each: '*', ...more } });
  await expect(make({ each: 'acme/x*' })).rejects.toThrow('No linked repository matches "acme/x*"');
  await expect(make({ after: [7] })).rejects.toThrow('There is no item 7');
  // The third item's claim breaks this index, after the items have been written.
  await sql`create unique index clash on claims ((case when item = 'local/3' then 'local/2' else item end))`.execute(
    db,
  );
  await expect(make({})).rejects.toMatchObject({ status: 500 });
  await sql`drop index clash`.execute(db);
  expect([await list(), await woken()]).toEqual([[], []]);

  const body = Buffer.from(JSON.stringify({ ...ORDER, each: '*' }));
  const headers = { 'idempotency-key': 'same', 'content-type': 'application/json' };
  const send = async () =>
    JSON.parse(
      (
        (await member.exchange({ method: 'POST', path: '/v1/batches', headers, body })).body as Buffer
      ).toString(),
    );
  const made = { batch: 'b1', items: [1, 2, 3, 4] };
  expect(await Promise.all([send(), send()])).toEqual([made, made]);
  expect(await list()).toHaveLength(4);
});

test('a batch shows each state, builds again what failed, and merges what passed at the heads that were seen', async () => {
  const { member, activities, queues, origins, start, build, read, advance } = await startBacklog([
    ...NAMES,
    'acme/z',
  ]);
  const { batch } = await member.call('POST /v1/batches', { body: { ...ORDER, each: '*' } });
  const params = { batch };
  const show = () => member.call('GET /v1/batches/:batch', { params });
  await build(1);
  await build(2);
  await (await start(3)).finish();
  await activities.release((await start(4)).ref, {
    status: 'failed',
    code: 'exit_status',
    reason: 'It crashed.',
  });
  const shown = await show();
  expect(shown.items.map((one) => standingOf(one).words)).toEqual([
    'ready for review',
    'ready for review',
    'nothing to change',
    'build failed',
    'build queued, place 1',
  ]);
  expect(await read(3)).toMatchObject({
    state: 'closed',
    headline: expect.stringContaining('nothing needed to change'),
  });
  expect(await member.call('POST /v1/batches/:batch/builds', { params, body: {} })).toEqual({ items: [4] });

  const moved = origins['acme/svc-b']!;
  moved.git('checkout', 'outerlayer/local/2');
  moved.commit({ 'unseen.txt': '' });
  moved.git('checkout', 'main');
  await member.call('POST /v1/batches/:batch/merge', { params, body: { items: readyIn(shown) } });
  await queues.settled();
  await advance(2);
  expect([(await read(1)).state, (await read(2)).state]).toEqual(['merged', 'open']);
  expect(
    await member.call('POST /v1/batches/:batch/merge', { params, body: { items: readyIn(shown) } }),
  ).toMatchObject({
    refused: [{ item: 2, code: 'head_moved' }],
  });
  await expect(member.call('GET /v1/batches/:batch', { params: { batch: 'b2' } })).rejects.toThrow(
    'no batch b2',
  );
});

test('an item that is not of a batch, or whose agent left a question or work, is not closed for changing nothing', async () => {
  const { member, runner, create, start, read } = await startBacklog(NAMES);
  await member.call('POST /v1/batches', { body: { ...ORDER, each: 'acme/svc-*' } });
  const [asking, leaving, single] = [
    await start(1),
    await start(2),
    await start(await create({ build: true })),
  ];
  await runner.call('PUT /v1/claims/:claim/kept-folder', { params: leaving.params, body: { path: '/work' } });
  await runner.call('POST /v1/claims/:claim/stages', {
    params: asking.params,
    body: { name: 'command', at: new Date().toISOString() },
  });
  await (
    await asking.key()
  ).call('POST /v1/items/:item/comments', { params: { item: 1 }, body: { body: 'Which one?' } });
  for (const claim of [asking, leaving, single]) await claim.finish();
  expect([(await read(1)).state, (await read(2)).state, (await read(3)).state]).toEqual([
    'open',
    'open',
    'open',
  ]);
});
