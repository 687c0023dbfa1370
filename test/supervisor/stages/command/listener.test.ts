import { expect, onTestFinished, test } from 'vitest';
import { ClaimWatch } from '../../../../supervisor/job/claim-watch.ts';
import { Listener } from '../../../../supervisor/stages/command/listener.ts';
import { startTestPlane } from '../../../support/control-plane.ts';

test('a comment that comes before the agent has started reaches it, with no further change to the item', async () => {
  const { member, runner, newItem, stop } = await startTestPlane();
  onTestFinished(stop);
  const item = await newItem();
  const { params } = await item.start();
  await member.call('POST /v1/items/:item/comments', { params: item.params, body: { body: 'Use EUR.' } });

  let looks = 0;
  const watch = Object.assign(new ClaimWatch(), { changes: 1 });
  const job = { api: runner, params, watch, logs: { note() {} } };
  const listener = new Listener(job, { add: () => looks++ }, 10);
  await expect.poll(() => looks).toBeGreaterThan(0);
  const steered: string[] = [];
  listener.session = { steer: (text: string) => steered.push(text) };

  await expect.poll(() => steered).toEqual([expect.stringContaining('Use EUR.')]);
  await listener.stop();
  expect((await runner.call('GET /v1/claims/:claim/inbox', { params })).messages).toEqual([]);
});
