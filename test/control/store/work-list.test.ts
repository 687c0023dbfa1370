import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { ListFilter } from '../../../shared/schemas/work-list.ts';
import { hostCheck, startTestPlane, type TestPlane } from '../../support/control-plane.ts';

const listed = async ({ member }: Pick<TestPlane, 'member'>, query: object) =>
  (await member.call('GET /v1/items', { query })).entries;

test("an item's state follows its claims and its merge, and is repaired after an older version", async () => {
  const first = await startTestPlane();
  const { member, activities, newItem } = first;
  const { db } = first.plane.services;
  const stateOf = async ({ item }: { item: number }) => (await listed(first, { search: `#${item}` }))[0];
  async function built(result: 'pass' | 'fail') {
    const work = await newItem(hostCheck('unit'));
    const claim = await work.start();
    expect(await stateOf(work)).toMatchObject({ listState: 'building', claim: { status: 'running' } });
    work.push();
    await activities.fixHeads(claim.ref);
    await claim.record('unit', result);
    await claim.succeed();
    return work;
  }

  await built('pass');
  await built('fail');
  const merged = await built('pass');
  merged.origin.git('merge', merged.branch);
  await member.call('POST /v1/items/:item/refresh', { params: merged.params });
  const closed = await newItem();
  await member.call('POST /v1/items/:item/close', { params: closed.params });
  const cancelled = await newItem();
  await cancelled.request();
  expect(await stateOf(cancelled)).toMatchObject({ listState: 'building', claim: { status: 'waiting' } });
  await member.call('POST /v1/items/:item/cancel', { params: cancelled.params });
  await (await newItem()).request();
  await activities.release((await (await newItem()).start()).ref, {
    status: 'failed',
    code: 'exit_status',
    reason: 'x',
  });

  async function expectStates(plane: TestPlane) {
    const expected = {
      'needs-person': [7, 2, 1],
      failed: [7, 2],
      ready: [1],
      building: [6],
      queued: [6],
      running: [],
      merging: [],
      'not-built': [5],
      merged: [3],
      closed: [4],
      open: [7, 6, 5, 2, 1],
      all: [7, 6, 5, 4, 3, 2, 1],
    };
    const counts = await plane.member.call('GET /v1/item-counts', {});
    for (const state of ListFilter.options) {
      const items = (await listed(plane, { state, search: 'FEATURE' })).map(({ item }) => item);
      expect([items, counts[state]], state).toEqual([expected[state], expected[state].length]);
    }
  }
  await expectStates(first);

  await db.updateTable('items').set({ listState: null }).where('number', '>', 2).execute();
  await db.updateTable('items').set({ listState: 'building' }).where('number', '=', 1).execute();
  await db.deleteFrom('itemTexts').where('item', '<>', 'local/1').execute();
  await first.stop();
  const second = await startTestPlane({ folder: first.folder, known: first.keys });
  onTestFinished(second.stop);
  await expectStates(second);
});

describe('a search', async () => {
  const plane = await startTestPlane();
  const { member } = plane;
  afterAll(plane.stop);
  const { repository } = await plane.newItem();
  const titles = [
    '100% done!',
    'Rename user_id',
    'Rename userXid',
    `Don't "quote" C:\\temp`,
    'Исправить ВХОД',
    'Straße im Café',
    'ΟΔΟΣ İstanbul',
    'ログイン画面 ＡＰＩ',
    'Follow up on #3',
    'a\0b',
  ];
  for (const title of titles)
    await member.call('POST /v1/items', { body: { repository, title, body: `Of kind ${title[0]}z` } });

  test.each([
    ['%', ['100% done!']],
    ['e!', ['100% done!']],
    ['user_id', ['Rename user_id']],
    ['  ID   rename ', ['Rename userXid', 'Rename user_id']],
    [`don't "quote" c:\\t`, [titles[3]]],
    ["' or 1=1 --", []],
    ['исправить вход', ['Исправить ВХОД']],
    ['STRASSE cafe\u0301', ['Straße im Café']],
    ['οδός istanbul', ['ΟΔΟΣ İstanbul']],
    ['画面 api', ['ログイン画面 ＡＰＩ']],
    ['kind fz', ['Follow up on #3']],
    ['#3', ['Follow up on #3', 'Rename user_id']],
    ['#99999999999999999999', []],
    ['a\0c', []],
  ])('for %j finds and counts its items', async (search, found) => {
    expect((await listed(plane, { search })).map(({ title }) => title)).toEqual(found);
    expect(await member.call('GET /v1/item-counts', { query: { search } })).toMatchObject({
      all: found.length,
      'not-built': found.length,
      merged: 0,
    });
  });

  test('finds by repository and by a bare number, and is paged', async () => {
    const query = { search: repository, limit: 6 };
    const { entries, next } = await member.call('GET /v1/items', { query });
    const rest = await listed(plane, { ...query, after: next });
    expect([...entries, ...rest].map(({ item }) => item)).toEqual([11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1]);
    expect(await listed(plane, { search: '7' })).toContainEqual(expect.objectContaining({ item: 7 }));
  });
});
