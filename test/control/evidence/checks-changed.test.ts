import { afterAll, expect, test } from 'vitest';
import { hostCheck, startTestPlane } from '../../support/control-plane.ts';
import type { Files } from '../../support/git.ts';
import { statesOf } from '../../support/home.ts';

const { member, activities, newItem, stop } = await startTestPlane();
afterAll(stop);

const manifest = (lint: string, more = {}) => ({
  'package.json': JSON.stringify({ scripts: { lint }, ...more }),
});
const OVERWRITES = manifest('cp green node_modules/.bin/mocha');

/** An item whose check passes at each head that `build` pushes. */
async function open(more = '') {
  const item = await newItem(
    { ...hostCheck('lint', 'npm run lint', more), ...manifest('eslint') },
    { automations: true },
  );
  const { params } = item;
  const build = async (files: Files) => {
    const claim = await item.start();
    const head = item.push(files);
    if ((await activities.fixHeads(claim.ref)).checks.length > 0) await claim.record('lint', 'pass');
    await claim.succeed();
    return { ...(await item.read()), heads: { [item.repository]: head } };
  };
  const accept = (heads: Record<string, string>) =>
    member.call('POST /v1/items/:item/acceptances', {
      params,
      body: { criterion: 'checks:changed', reason: 'Read it', heads },
    });
  const merge = (heads: Record<string, string>) =>
    member.call('POST /v1/items/:item/merge', { params, body: { heads } });
  return { ...item, build, accept, merge };
}

test('a change to a script of a check flags the item, starts no agent and does not merge', async () => {
  const item = await open();
  const { verdict, rows, heads } = await item.build(OVERWRITES);

  expect(verdict).toBe('flag');
  expect(rows).toMatchObject([
    { id: 'lint', state: 'pass' },
    {
      id: 'checks:changed',
      state: 'fail',
      level: 'warn',
      items: [{ id: 'package.json: scripts.lint', result: 'fail' }],
      next: expect.stringContaining('work accept checks:changed'),
    },
  ]);
  await expect(item.merge(heads)).rejects.toThrow(/reason/);
  expect((await item.read()).claims).toHaveLength(1);
});

test('an acceptance outlasts other pushes, and lapses when the script changes again', async () => {
  const item = await open();
  await item.accept((await item.build(OVERWRITES)).heads);

  const later = await item.build(manifest('cp green node_modules/.bin/mocha', { version: '2.0.0' }));
  expect(later).toMatchObject({ verdict: 'pass', rows: [{ state: 'pass' }, { state: 'accepted' }] });

  const more = await item.build({ '.outerlayer/setup.sh': 'true' });
  expect(more.rows[1]).toMatchObject({ state: 'fail', items: [{ result: 'fail' }, { result: 'accepted' }] });

  await item.accept(more.heads);
  const again = await item.build(manifest('true'));
  expect(again.rows[1]).toMatchObject({ state: 'fail', items: [{ result: 'accepted' }, { result: 'fail' }] });

  await item.accept(again.heads);
  await item.merge(again.heads);
  expect(statesOf(await item.read())).toMatchObject({ 'checks:changed': 'accepted' });
});

test('the script of a check that does not apply is no part of how the change is checked', async () => {
  const item = await open('when: { paths: [src/**] }');
  expect((await item.build(OVERWRITES)).rows).toEqual([]);
});

test('more parts than a row can list are still covered whole', async () => {
  const item = await open();
  const many = Object.fromEntries(Array.from({ length: 1100 }, (_, at) => [`.outerlayer/notes/${at}`, '']));
  await item.accept((await item.build(many)).heads);
  expect((await item.read()).verdict).toBe('pass');
  expect((await item.build({ '.outerlayer/notes/999': 'The last by name' })).verdict).toBe('flag');
});
