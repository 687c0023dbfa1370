import { expect, onTestFinished, test } from 'vitest';
import { deliver } from '../../../control/notifications/deliver.ts';
import { noteItemChange } from '../../../control/notifications/item-changes.ts';
import { noteOfflineRunners } from '../../../control/notifications/offline-runners.ts';
import { changeItem } from '../../../control/services.ts';
import { notificationsIn } from '../../../control/store/notifications.ts';
import { removeMessage, unsentMessages } from '../../../control/store/outbox.ts';
import { now } from '../../../control/store/values.ts';
import { ControlSettings } from '../../../shared/schemas/settings.ts';
import { checkInWith, hostCheck, startTestPlane, type TestItem } from '../../support/control-plane.ts';
import { startReceiver } from '../../support/receiver.ts';
import { assess } from '../../../control/evidence/assess.ts';

const FAILED = { status: 'failed', code: 'command_failed', reason: 'It said <!channel>.' } as const;

async function start(...entries: object[]) {
  const receiver = await startReceiver();
  const notify = entries.map((entry) => ({ ...receiver.settings, ...entry }));
  const stack = await startTestPlane({ settings: ControlSettings.parse({ notify }) });
  onTestFinished(stack.stop);
  const { services } = stack.plane;

  /** Delivers what was recorded since the last call. */
  async function news() {
    for (const { id, workflowType, input } of await unsentMessages(services.db, 'local')) {
      if (workflowType === 'notify') await deliver(services, input as never);
      await removeMessage(services.db, id);
    }
    return receiver.messages.splice(0);
  }

  async function evaluate({ item }: TestItem, change = {}) {
    const id = `local/${item}`;
    const sources = { ...(await assess(services, id)).sources, ...change };
    await changeItem(services, id, (tx, locked) => noteItemChange(services, tx, locked, sources));
  }

  async function build(work: TestItem, result: 'pass' | 'fail') {
    const claim = await work.start();
    work.push();
    await stack.activities.fixHeads(claim.ref);
    await claim.record('unit', result, result === 'fail' ? 'exit_status' : undefined);
    await claim.succeed();
  }
  return { ...stack, services, receiver, news, evaluate, build };
}

test('an item is announced once for each change, and not for an evaluation or an outage of the forge', async () => {
  const { url, member, activities, newItem, news, evaluate, build } = await start({});
  const work = await newItem(hostCheck('unit'));
  await evaluate(work);
  expect(await news()).toEqual([]);

  await build(work, 'pass');
  const link = `${url}/factories/local/items/1`;
  expect(await news()).toMatchObject([
    {
      event: 'passed',
      events: ['passed', 'needs-person'],
      text: expect.stringContaining(`<${link}|Item 1>`),
      data: { factory: 'local', item: 1, url: link, verdict: 'pass', pullRequests: [{ number: 1 }] },
    },
  ]);
  await evaluate(work);
  await evaluate(work, { policy: null });
  await evaluate(work);
  await activities.release(await work.request(), { status: 'cancelled' });
  expect(await news()).toEqual([]);

  const record = async (result: 'pass' | 'fail') => {
    await member.call('POST /v1/items/:item/results', {
      params: work.params,
      body: { name: 'unit', result },
    });
    await evaluate(work);
    return (await news()).map(({ event }) => event);
  };
  expect([await record('fail'), await record('fail'), await record('pass')]).toEqual([
    ['failed'],
    [],
    ['passed'],
  ]);

  for (let builds = 0; builds < 2; builds++) {
    await activities.release(await work.request(), FAILED);
    expect(await news()).toMatchObject([{ event: 'failed', text: expect.stringContaining('‹!channel›') }]);
  }
});

test('a failure that an automation takes up is not announced', async () => {
  const { newItem, news, build } = await start({});
  const work = await newItem(hostCheck('unit'), { automations: true });
  await build(work, 'fail');
  expect((await work.read()).claims.at(-1)).toMatchObject({ queue: 'amend', status: 'waiting' });
  expect(await news()).toEqual([]);
});

test('a receiver gets only its events and its factory, and a delivery ends after a day', async () => {
  const { services, receiver, member, newItem, news, build } = await start(
    { name: 'people', events: ['needs-person'], factory: 'local' },
    { name: 'passes', events: ['passed'] },
    { name: 'other', factory: 'other' },
  );
  await build(await newItem(hostCheck('unit')), 'fail');
  const [ref] = await notificationsIn(services.db, ['new']);
  receiver.answer = (response) => response.writeHead(500).end();
  expect(await news()).toMatchObject([{ event: 'needs-person', events: ['failed', 'needs-person'] }]);
  expect(await deliver(services, ref!)).toBeDefined();
  await services.db
    .updateTable('notifications')
    .set({ createdAt: now(-25 * 3_600_000) })
    .execute();
  expect(await deliver(services, ref!)).toBeUndefined();
  expect(await notificationsIn(services.db, ['failed'])).toEqual([ref]);
  const { receivers } = await member.call('POST /v1/notifications/test', {});
  expect(receivers.map(({ name }) => name)).toEqual(['people', 'passes']);
});

test('a runner is announced once for each silence, and not when only the control plane was away', async () => {
  const { services, runner, keys, news } = await start({});
  const { db } = services;
  const fallSilent = () =>
    db
      .updateTable('hosts')
      .set({ seenAt: now(-100_000) })
      .execute();
  const checkIn = () => runner.call('POST /v1/hosts/check-in', { body: checkInWith(keys.runner) });
  const sweep = async ({ minutesLater }: { minutesLater: number }) => {
    await db
      .updateTable('notedStates')
      .set({ notedAt: now(-minutesLater * 60_000) })
      .execute();
    await Promise.all([1, 2].map(() => noteOfflineRunners(services, () => true)));
    return news();
  };
  await fallSilent();
  expect(await sweep({ minutesLater: 2 })).toEqual([]);
  await checkIn();
  expect(await sweep({ minutesLater: 2 })).toEqual([]);
  for (let silences = 0; silences < 2; silences++) {
    await fallSilent();
    expect([await sweep({ minutesLater: 2 }), await sweep({ minutesLater: 0 })]).toEqual([[], []]);
    expect(await sweep({ minutesLater: 2 })).toMatchObject([
      { event: 'runner-offline', data: { runner: 'host-1' } },
    ]);
    expect(await sweep({ minutesLater: 2 })).toEqual([]);
    await checkIn();
  }
});

test('with no receiver, nothing is recorded, and a test message is refused', async () => {
  const { services, member, newItem, build } = await start();
  await build(await newItem(hostCheck('unit')), 'pass');
  expect(await services.db.selectFrom('notedStates').selectAll().execute()).toEqual([]);
  await expect(member.call('POST /v1/notifications/test', {})).rejects.toThrow('Set control.notify');
});

test('a question is announced as it is asked, and not again when its claim gives up the slot', async () => {
  const { activities, newItem, news } = await start({});
  const work = await newItem();
  const claim = await work.start();
  await claim.build.call('POST /v1/items/:item/question', {
    params: work.params,
    body: { text: '<!channel> Which?' },
  });
  expect(await news()).toMatchObject([
    {
      event: 'question',
      text: expect.stringContaining('‹!channel› Which?'),
      data: { question: '<!channel> Which?' },
    },
  ]);
  await activities.release(claim.ref, { ...FAILED, code: 'awaiting_answer' });
  expect(await news()).toEqual([]);
});
