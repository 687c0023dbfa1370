import pMap from 'p-map';
import { expect, test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, TestHome } from '../support/home.ts';
import { atMost, inTurns, show, timed } from './measure.ts';
import { THREE_CHECKS } from './peers.ts';

/** A running stack with the items 1 to `count`, and no runner. */
async function homeWithItems(count: number) {
  const home = new TestHome({ runner: { command: COMMIT_AND_PUSH, slots: 2 } });
  const dev = await home.dev('--no-runner');
  const first = await home.show(await home.item(TestRepository.bare(THREE_CHECKS)));
  const body = { repository: first.repository, title: 'A change', automations: false };
  const api = home.api();
  await pMap(Array(count - 1), () => api.call('POST /v1/items', { body }), { concurrency: 4 });
  return { home, api, dev, items: Array.from({ length: count }, (_, index) => index + 1) };
}

async function msPerQueuedClaim(count: number) {
  const { home, dev, items } = await homeWithItems(count);
  const runner = await home.runner();
  const ms = await timed(async () => {
    for (const item of items) await home.build(item);
    const tornDown = () => runner.output().match(/ ended: /g)?.length;
    await expect.poll(tornDown, { timeout: count * 10_000 }).toBe(count);
  });
  for (const item of items) expect(await home.ended(item)).toMatchObject({ verdict: 'pass' });
  await runner.stop();
  await dev.stop();
  return ms / count;
}

test('20 and 200 queued claims', async () => {
  const before = await msPerQueuedClaim(20);
  const many = await msPerQueuedClaim(200);
  const few = (before + (await msPerQueuedClaim(20))) / 2;

  show('per claim, 20 queued', few / 1000, 's');
  show('per claim, 200 queued', many / 1000, 's');
  atMost(1.25, 'per claim, 200 / 20 queued', many / few, 'times');
});

test('work list and work show at 1,000 and 10,000 items', async () => {
  const [few, many] = [await homeWithItems(1000), await homeWithItems(10_000)];
  const calls = {
    list: ({ api }) => api.call('GET /v1/items', { query: {} }),
    show: ({ api, items }) => api.call('GET /v1/items/:item', { params: { item: items.length / 2 } }),
  };
  for (const [name, call] of Object.entries(calls)) {
    const ms = await inTurns(500, { few: () => timed(() => call(few)), many: () => timed(() => call(many)) });
    show(`work ${name}, 1,000 items`, ms.few, 'ms');
    show(`work ${name}, 10,000 items`, ms.many, 'ms');
    atMost(1.25, `work ${name}, 10,000 / 1,000 items`, ms.many / ms.few, 'times');
  }
});
