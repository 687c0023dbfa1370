import { tsToMs } from '@temporalio/common';
import { NativeConnection } from '@temporalio/worker';
import { pino } from 'pino';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { restartPolling, takeoverMsOf } from '../../../control/polling/start.ts';
import { now } from '../../../control/store/values.ts';
import { ControlSettings } from '../../../shared/schemas/settings.ts';
import { POLL_QUEUE, POLL_WORKFLOW } from '../../../shared/temporal/names.ts';
import { createWorkers } from '../../../workers/control/workers.ts';
import { installTemporalRuntime } from '../../../workers/temporal-runtime.ts';
import { startTestPlane } from '../../support/control-plane.ts';
import { startTestTemporal } from '../../support/temporal.ts';

const TAKEOVER_MS = 3000;
const temporal = await startTestTemporal();
afterAll(() => temporal.stop());
const { client, namespace } = temporal;

test('the recurring work moves on from a dead control plane, outlives its workflow, and replaces the Schedules', async () => {
  const settings = ControlSettings.parse({
    takeoverMinutes: TAKEOVER_MS / 60_000,
    watchMinutes: 0.001,
    sweepMinutes: 0.01,
  });
  const { plane, newItem, stop } = await startTestPlane({
    temporal,
    settings,
    log: pino({ level: 'silent' }),
  });
  onTestFinished(stop);
  const { db, log } = plane.services;
  const work = await newItem();
  await db
    .insertInto('replies')
    .values({ id: 'old', fingerprint: '', createdAt: now(-26 * 3_600_000) })
    .execute();
  const schedules = {
    sweep: 'sweep',
    'watch/local/app': 'watch',
    'watch/theirs': 'theirs',
    nightly: 'watch',
  };
  for (const [scheduleId, workflowType] of Object.entries(schedules)) {
    const action = { type: 'startWorkflow', workflowType, taskQueue: 'none' } as const;
    await client.schedule.create({ scheduleId, action, spec: {} });
  }
  async function scheduleIds() {
    const ids = [];
    for await (const { scheduleId } of client.schedule.list()) ids.push(scheduleId);
    return ids.toSorted();
  }
  await expect.poll(scheduleIds).toHaveLength(4);
  const workflow = client.workflow.getHandle(POLL_WORKFLOW);
  const activity = async () => (await workflow.describe()).raw.pendingActivities![0];
  async function expectPush() {
    const base = work.origin.commit({ 'a.txt': crypto.randomUUID() });
    await expect.poll(() => db.selectFrom('repositories').select('base').execute()).toEqual([{ base }]);
  }

  installTemporalRuntime(log);
  const connection = await NativeConnection.connect({ address: temporal.address });
  const [control, polling] = await createWorkers(plane, connection);
  // The SDK does not declare this option, so a new version might drop it.
  expect(control!.options.isolateExecutionTimeoutMs).toBe(3_600_000);
  const running = [control!.run()];
  const stopping = new AbortController();
  onTestFinished(async () => {
    stopping.abort();
    for (const worker of [control!, polling!]) worker.shutdown();
    await Promise.all(running);
    await connection.close();
  });
  await restartPolling(plane.services, stopping.signal);
  // A control plane takes the activity, and dies.
  await client.withDeadline(Date.now() + 60_000, () =>
    client.workflowService.pollActivityTaskQueue({ namespace, taskQueue: { name: POLL_QUEUE } }),
  );
  running.push(polling!.run());

  await expectPush();
  expect(await activity()).toMatchObject({ attempt: 2 });
  await expect.poll(scheduleIds).toEqual(['nightly', 'watch/theirs']);
  await expect
    .poll(() => db.selectFrom('replies').select('id').where('id', '=', 'old').execute())
    .toEqual([]);

  // Each heartbeat that reaches Temporal is an action.
  const heartbeats = new Set<number>();
  await expect
    .poll(async () => heartbeats.add(tsToMs((await activity())!.lastHeartbeatTime!)).size, { interval: 50 })
    .toBe(3);
  const [, second, third] = heartbeats;
  expect(third! - second!).toBeGreaterThan(TAKEOVER_MS / 2);

  const { runId } = await workflow.describe();
  await workflow.terminate();
  await expect.poll(async () => (await workflow.describe()).runId).not.toBe(runId);
  // With no activity running that could notice it.
  const delayed = (await workflow.describe()).runId;
  await workflow.terminate();
  await expect.poll(async () => (await workflow.describe()).runId).not.toBe(delayed);
  const again = (await workflow.describe()).runId;
  await restartPolling(plane.services, stopping.signal);
  expect((await client.workflow.getHandle(POLL_WORKFLOW, again).describe()).status.name).toBe('TERMINATED');
  expect((await workflow.describe()).status.name).toBe('RUNNING');
});

test('an idle factory costs under four actions an hour, and four more for each repository', async () => {
  const { plane, newItem, stop } = await startTestPlane();
  onTestFinished(stop);
  const { db } = plane.services;
  const actionsInAnHour = async () => 3_600_000 / (0.8 * (await takeoverMsOf(plane.services, namespace)));
  expect(await actionsInAnHour()).toBeLessThan(4);
  await newItem();
  const linked = await db.selectFrom('repositories').selectAll().executeTakeFirstOrThrow();
  for (let count = 1; count < 30; count++) {
    expect(await actionsInAnHour()).toBeLessThan(4 + 4 * count);
    await db
      .insertInto('repositories')
      .values({ ...linked, id: `${count}`, url: `${count}` })
      .execute();
  }
  expect(await takeoverMsOf(plane.services, namespace)).toBe(60_000);
});
