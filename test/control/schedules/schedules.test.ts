import { ScheduleNotFoundError } from '@temporalio/client';
import { afterAll, expect, test } from 'vitest';
import { restoreSchedules } from '../../../control/schedules/temporal.ts';
import { hostCheck } from '../../support/control-plane.ts';
import { startTemporalOfPlane } from '../../support/temporal.ts';
import { startBacklog } from '../backlog/harness.ts';

// No worker runs here. The test runs each schedule's activity itself.
const temporal = await startTemporalOfPlane();
afterAll(() => temporal.stop());

const BATCH = { title: 'Update the packages', each: 'acme/*' };

async function start() {
  const backlog = await startBacklog(['acme/a', 'acme/b'], hostCheck('unit'), { temporal });
  const { member, activities } = backlog;
  const add = (more: object = {}, by = member) =>
    by.call('POST /v1/schedules', { body: { name: 'nightly', cron: '0 3 * * *', batch: BATCH, ...more } });
  const all = async () => (await member.call('GET /v1/schedules', {})).entries;
  const fire = (id: string, run: string = crypto.randomUUID()) =>
    activities.runSchedule({ factory: 'local', name: 'nightly', id }, run);
  return { ...backlog, add, all, fire, params: { name: 'nightly' } };
}

const inTemporal = (id: string) => temporal.client.schedule.getHandle(id);

test("a schedule is Temporal's, in its time zone, and is paused, resumed and removed there", async () => {
  const { member, add, all, params } = await start();
  const { scheduleId, nextRunAt } = await add({ timeZone: 'Asia/Kolkata' });
  expect(nextRunAt).toMatch(/T21:30:00.000Z$/);
  await expect(add()).rejects.toThrow('There is a schedule nightly already');

  await member.call('POST /v1/schedules/:name/pause', { params });
  expect((await inTemporal(scheduleId).describe()).state).toMatchObject({
    paused: true,
    note: 'Paused by admin',
  });
  expect(await member.call('POST /v1/schedules/:name/resume', { params })).toMatchObject({
    state: 'active',
    nextRunAt,
  });
  await inTemporal(scheduleId).pause();
  expect(await all()).toMatchObject([{ state: 'paused' }]);

  await member.call('DELETE /v1/schedules/:name', { params });
  await expect(inTemporal(scheduleId).describe()).rejects.toThrow(ScheduleNotFoundError);
  expect(await all()).toEqual([]);
});

test('a bad cron line, zone, pattern, repository or item is refused by name, and makes nothing', async () => {
  const { add, all, narrowMember } = await start();
  const refusals: [object, string][] = [
    [{ cron: '61 3 * * *' }, '"61 3 * * *"'],
    [{ cron: 'every night' }, '"every night"'],
    [{ cron: '0 3 30 2 *' }, 'no time that will come'],
    [{ timeZone: 'Mars/Olympus' }, 'Mars/Olympus'],
    [{ batch: { ...BATCH, each: 'x/*' } }, '"x/*"'],
    [{ batch: { ...BATCH, after: [9] } }, 'item 9'],
    [{ batch: undefined, item: { title: 'A', repository: 'acme/c' } }, 'acme/c'],
    [{ batch: undefined }, 'either an item or a batch'],
  ];
  for (const [change, words] of refusals) await expect(add(change)).rejects.toThrow(words);
  const writer = await narrowMember('writer', ['items.write', 'builds.request']);
  await expect(add({ batch: { ...BATCH, autoMerge: true } }, writer)).rejects.toThrow('pulls.merge');
  expect(await all()).toEqual([]);
});

test('a run makes its items once, and skips a repository whose last one is still open', async () => {
  const { member, add, all, fire, list, read, params } = await start();
  const { scheduleId } = await add();
  expect(await Promise.all([fire(scheduleId, 'first'), fire(scheduleId, 'first')])).toEqual([2, 2]);
  expect(await read(2)).toMatchObject({
    batch: 'b1',
    schedule: 'nightly',
    claims: [{ requestedBy: 'admin' }],
  });

  await member.call('POST /v1/items/:item/close', { params: { item: 1 } });
  await fire(scheduleId, 'first');
  expect(await list()).toHaveLength(2);
  expect(await member.call('POST /v1/schedules/:name/runs', { params })).toMatchObject({
    items: [3],
    skipped: ['acme/b'],
  });
  expect(await fire(scheduleId)).toBe(0);
  expect(await all()).toMatchObject([{ lastRun: { items: [], skipped: ['acme/a', 'acme/b'] } }]);
});

test('it stops when its maker loses a right, until a member takes it over', async () => {
  const { member, newKey, add, all, fire, list, read, params } = await start();
  const item = { title: 'Tidy', repository: 'acme/a', autoMerge: true };
  const { scheduleId } = await add({ batch: undefined, item }, await newKey('member', 'leaver'));
  await member.call('DELETE /v1/members/:name', { params: { name: 'leaver' } });
  await member.call('POST /v1/members', { body: { name: 'leaver' } });
  expect(await all()).toMatchObject([{ state: 'stopped', reason: expect.stringContaining('leaver') }]);
  await expect(member.call('POST /v1/schedules/:name/runs', { params })).rejects.toMatchObject({
    code: 'schedule_stopped',
  });
  expect([
    await fire(scheduleId),
    await list(),
    (await inTemporal(scheduleId).describe()).state.paused,
  ]).toEqual([0, [], true]);

  expect(await member.call('POST /v1/schedules/:name/resume', { params })).toMatchObject({
    state: 'active',
    by: 'admin',
  });
  await fire(scheduleId);
  expect(await read(1)).toMatchObject({ autoMerge: { by: 'admin' }, claims: [{ requestedBy: 'admin' }] });
});

test('a run whose repositories are gone says so, and one that Temporal has lost is made again', async () => {
  const { member, plane, db, add, all, fire } = await start();
  const { scheduleId } = await add();
  for (const name of ['acme/a', 'acme/b'])
    await member.call('DELETE /v1/repositories/:name', { params: { name } });
  await fire(scheduleId);
  expect(await all()).toMatchObject([
    { state: 'active', lastRun: { problem: expect.stringContaining('"acme/*"') } },
  ]);

  await inTemporal(scheduleId).delete();
  await restoreSchedules(plane.services, () => true, new Set());
  expect((await all())[0]!.nextRunAt).toBeDefined();

  await db.deleteFrom('schedules').execute();
  await fire(scheduleId);
  await expect(inTemporal(scheduleId).describe()).rejects.toThrow(ScheduleNotFoundError);
});
