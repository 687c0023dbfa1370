import { expect, onTestFinished, test, vi } from 'vitest';
import { ClaimWatch } from '../../../../supervisor/job/claim-watch.ts';
import { Listener } from '../../../../supervisor/stages/command/listener.ts';
import { startTestPlane } from '../../../support/control-plane.ts';

/** Resolves once a listener has seen the item's one comment. */
async function listenToComment(settings) {
  const { member, runner, newItem, stop } = await startTestPlane();
  onTestFinished(stop);
  const item = await newItem();
  const { params } = await item.start();
  await member.call('POST /v1/items/:item/comments', { params: item.params, body: { body: 'Use EUR.' } });

  let looks = 0;
  const watch = Object.assign(new ClaimWatch(), { changes: 1 });
  const job = { api: runner, params, watch, logs: { note() {} } };
  const waits = vi.spyOn(watch, 'changeAfter');
  const listener = new Listener(job, { add: () => looks++ }, { askMinutes: 10, ...settings });
  onTestFinished(() => listener.stop());
  await expect.poll(() => looks).toBeGreaterThan(0);
  return { listener, waits, inbox: () => runner.call('GET /v1/claims/:claim/inbox', { params }) };
}

test('a comment that comes before the agent has started reaches it, with no further change to the item', async () => {
  const { listener, inbox } = await listenToComment({});
  const steered: string[] = [];
  listener.session = { steer: (text: string) => steered.push(text) };

  await expect.poll(() => steered).toEqual([expect.stringContaining('Use EUR.')]);
  await listener.stop();
  expect((await inbox()).messages).toEqual([]);
});

test('a comment that a plain command has not read is not asked for again until the item changes', async () => {
  const { waits, inbox } = await listenToComment({ command: './my-agent.sh' });
  expect(waits.mock.calls.map(([seen]) => seen)).toEqual([0, 1]);
  expect((await inbox()).messages).toHaveLength(1);
});
