import { expect, test } from 'vitest';
import { standingOf } from '../../../shared/evidence/standing.ts';
import { startBacklog } from './harness.ts';

test('each row tells its state and its cause, also for an item that an older version evaluated', async () => {
  const { member, activities, db, create, start, build, list } = await startBacklog();
  const next = () => create({ build: true, automations: false });
  await build(await next());
  await build(await next(), 'fail');
  await activities.release((await start(await next())).ref, {
    status: 'failed',
    code: 'exit_status',
    reason: 'It crashed.',
  });
  const cancelled = await start(await next());
  await member.call('POST /v1/items/:item/cancel', { params: cancelled.ref });
  await activities.release(cancelled.ref, { status: 'cancelled' });
  await (await start(await next())).finish();
  await start(await next());
  await next();
  await create({ build: true, after: [1] });
  await db.updateTable('items').set({ cause: null }).execute();

  expect(
    (await list())
      .reverse()
      .map(standingOf)
      .map(({ words, cause }) => [words, cause]),
  ).toEqual([
    ['ready for review', undefined],
    ['checks failed', 'unit: It exited with 1.'],
    ['build failed', 'It crashed.'],
    ['cancelled', 'Cancelled by admin.'],
    ['no change', 'The command exited 0, but no commit reached its branch.'],
    ['build running', undefined],
    ['build queued, place 1', undefined],
    ['build held', 'Waits for: The merge of item 1.'],
  ]);
  expect(await member.call('GET /v1/item-counts', {})).toMatchObject({
    ready: 1,
    failed: 4,
    running: 1,
    queued: 2,
  });
});

test('a search puts titles first, over its pages too, and takes a phrase in quotes', async () => {
  const { member, create, list } = await startBacklog(['acme/dark-site']);
  await create({ title: 'Add a dark mode' });
  await create({ title: 'Fix the mode switch', body: 'In the Dark\n  Mode it is hidden.' });
  await create({ title: 'A mode for dark rooms' });
  await create({ title: 'Unrelated' });
  const found = async (search: string) => (await list({ search })).map(({ item }) => item);
  expect(await found('dark')).toEqual([3, 1, 4, 2]);
  expect([await found('"dark mode"'), await found('“dark mode” switch'), await found('"')]).toEqual([
    [1, 2],
    [2],
    [],
  ]);

  const paged = [];
  for (let after: string | undefined, page = 0; page < 4; page++) {
    const { entries, next } = await member.call('GET /v1/items', {
      query: { search: 'dark', limit: 1, after },
    });
    paged.push(entries[0]!.item);
    after = next;
  }
  expect(paged).toEqual([3, 1, 4, 2]);
});
