import { afterAll, expect, test } from 'vitest';
import { renderTerminal } from '../../../cli/progress/print-evidence.ts';
import { renderComment } from '../../../shared/evidence/comment.ts';
import type { TestResults } from '../../../shared/schemas/runner-results.ts';
import { startTestPlane, type TestItem } from '../../support/control-plane.ts';
import type { Files } from '../../support/git.ts';

const plane = await startTestPlane();
afterAll(() => plane.stop());

const PASS = { result: 'pass' } as const;
const failing = (...ids: string[]) => ({
  result: 'fail' as const,
  code: 'tests_failed',
  items: ids.map((id) => ({ id, result: 'fail' as const })),
});
const failingWith = (reason: string) => ({
  ...failing(),
  items: [{ id: 'fee', result: 'fail' as const, reason }],
});
const newItem = (files: Files = {}) =>
  plane.newItem({ '.outerlayer/tests.yaml': 'command: npm test', ...files });

/** One claim that pushes a change to source, and records these rows. */
async function tested(item: TestItem, rows: Partial<TestResults['rows']> | undefined) {
  const claim = await item.start();
  item.push({ 'app.js': crypto.randomUUID() });
  const plan = await plane.activities.fixHeads(claim.ref);
  const body = {
    rows: { 'tests:pass': PASS, 'tests:kept': PASS, 'tests:new': PASS, ...rows },
    passedFiles: [],
  };
  const request = { params: claim.params, body };
  await expect(claim.build.call('PUT /v1/claims/:claim/tests', request)).rejects.toMatchObject({
    status: 403,
  });
  if (rows) await plane.runner.call('PUT /v1/claims/:claim/tests', request);
  await plane.activities.release(claim.ref, { status: 'succeeded' });
  return plan;
}

const states = async (item: TestItem) =>
  (await item.read()).rows
    .filter(({ id }) => id.startsWith('tests:'))
    .map(({ state }) => state)
    .join(' ');
const accept = ({ params }: TestItem, criterion: string, heads?: Record<string, string>) =>
  plane.member.call('POST /v1/items/:item/acceptances', {
    params,
    body: { criterion, reason: 'Agreed', heads },
  });
const withdraw = ({ params }: TestItem, criterion: string) =>
  plane.member.call('POST /v1/items/:item/acceptances/withdraw', { params, body: { criterion } });
const headsOf = (item: TestItem) => ({ [item.repository]: item.origin.head(item.branch) });

test('only a runner records the rows, and they fail once the heads have moved on without a run', async () => {
  const item = await newItem();
  expect(await tested(item, {})).toMatchObject({ tests: true });
  expect(await states(item)).toBe('pass pass pass');
  await tested(item, undefined);
  expect(await states(item)).toBe('fail fail fail');
  expect((await item.read()).rows[0]!.reason).toContain('out of date');
});

test('an accepted test stays accepted in the rows that it failed, and in no other', async () => {
  const item = await newItem();
  await tested(item, {
    'tests:kept': failing('a > "b" | c', 'other'),
    'tests:new': { result: 'fail', code: 'no_new_test' },
  });
  await accept(item, 'a > "b" | c');
  expect(await states(item)).toBe('pass fail fail');
  await Promise.all([accept(item, 'other'), accept(item, 'tests:new')]);
  expect(await states(item)).toBe('pass accepted accepted');

  await tested(item, { 'tests:pass': failing('other'), 'tests:kept': failing('other') });
  expect(await states(item)).toBe('fail accepted pass');
  await expect(accept(item, 'tests:pass')).rejects.toMatchObject({ status: 404 });
});

test('a row whose list is cut short takes more than its names, and accepting it all lasts until the next push', async () => {
  const item = await newItem();
  const rows = { 'tests:kept': { ...failing('listed'), code: 'too_many_failures' } };
  await tested(item, rows);
  await expect(accept(item, 'listed')).rejects.toMatchObject({ status: 404 });
  await accept(item, 'tests:kept');
  expect(await states(item)).toBe('pass accepted pass');
  await tested(item, rows);
  expect(await states(item)).toBe('pass fail pass');
});

test('an acceptance is refused once the head that it names has moved, even by a push that was not yet read', async () => {
  const item = await newItem();
  await tested(item, { 'tests:kept': failing('first') });
  const seen = headsOf(item);
  item.push();
  await expect(accept(item, 'tests:kept', seen)).rejects.toMatchObject({ code: 'head_moved' });
  await tested(item, { 'tests:kept': failing('first', 'second') });
  await expect(accept(item, 'tests:kept', seen)).rejects.toMatchObject({ code: 'head_moved' });
  expect(await states(item)).toBe('pass fail pass');

  await accept(item, 'tests:kept', headsOf(item));
  await tested(item, { 'tests:kept': failing('first', 'second', 'third') });
  const { items } = (await item.read()).rows[1]!;
  expect(items!.map(({ result }) => result)).toEqual(['accepted', 'accepted', 'fail']);
});

test('an acceptance lapses when the test fails in another way', async () => {
  const item = await newItem();
  await tested(item, { 'tests:pass': failingWith('95 == 90 after 12ms') });
  await accept(item, 'fee');
  await tested(item, { 'tests:pass': failingWith('95 == 90 after 31ms') });
  expect((await item.read()).verdict).toBe('pass');
  await tested(item, { 'tests:pass': failingWith('80 == 90 after 12ms') });
  expect((await item.read()).verdict).toBe('flag');
});

test('a member withdraws an acceptance by its test or by its row', async () => {
  const item = await newItem();
  await tested(item, { 'tests:pass': failing('a'), 'tests:kept': failing('a', 'b') });
  await accept(item, 'a');
  await accept(item, 'b');
  await withdraw(item, 'a');
  expect(await states(item)).toBe('fail fail pass');
  await expect(withdraw(item, 'a')).rejects.toMatchObject({ status: 404 });
  await accept(item, 'a');
  await withdraw(item, 'tests:kept');
  expect(await states(item)).toBe('accepted fail pass');
});

test('no output shows an accepted test as a pass, and each counts it once, also after the merge', async () => {
  const item = await newItem();
  await tested(item, { 'tests:pass': failingWith('95 == 90'), 'tests:kept': failingWith('Now 95 == 90') });
  await accept(item, 'fee');
  const headline = 'Pass: 1 check passed; 1 failure accepted';
  const shown = await item.read();
  expect(shown.headline).toBe(headline);
  const acceptance = { by: 'admin', reason: 'Agreed' };
  expect(shown.rows.find(({ id }) => id === 'tests:pass')).toMatchObject({
    state: 'accepted',
    items: [{ id: 'fee', result: 'accepted', reason: '95 == 90', acceptance }],
  });
  for (const output of [renderTerminal(shown), renderComment(shown)]) {
    expect(output).toMatch(/fee.*\n.*95 == 90.*\n.*Accepted by admin: Agreed/);
    expect(output.split('\n').filter((line) => /[✓✅]/u.test(line) && !line.includes(headline))).toEqual([
      expect.stringContaining('tests:new'),
    ]);
  }

  await plane.member.call('POST /v1/items/:item/merge', {
    params: item.params,
    body: { heads: headsOf(item) },
  });
  item.origin.git('branch', '-D', item.branch);
  await plane.member.call('POST /v1/items/:item/refresh', { params: item.params });
  expect(await item.read()).toMatchObject({ state: 'merged', headline });
  const { entries } = await plane.member.call('GET /v1/items', { query: {} });
  expect(entries[0]).toMatchObject({ item: item.item, accepted: 1 });
  await expect(withdraw(item, 'fee')).rejects.toMatchObject({ status: 409 });
});

test("policy.yaml sets the rows' levels, and a tests file that does not load is a policy error", async () => {
  const item = await newItem({
    '.outerlayer/policy.yaml': 'validators:\n  tests:new: off\n  tests:kept: info',
  });
  await tested(item, { 'tests:kept': failing('a') });
  expect(await item.read()).toMatchObject({
    verdict: 'pass',
    rows: [{ id: 'tests:pass' }, { id: 'tests:kept', level: 'info' }],
  });

  const broken = await newItem({ '.outerlayer/tests.yaml': 'comand: npm test' });
  expect(await tested(broken, undefined)).not.toHaveProperty('tests');
  expect((await broken.read()).rows).toMatchObject([
    { id: 'policy:error', reason: expect.stringContaining('.outerlayer/tests.yaml:1') },
  ]);
});
