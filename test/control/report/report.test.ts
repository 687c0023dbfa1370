import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { saveResult } from '../../../control/store/evidence.ts';
import { readItem } from '../../../control/store/items.ts';
import { now } from '../../../control/store/values.ts';
import { FLAKY } from '../../../shared/evidence/test-rows.ts';
import { startBacklog } from '../backlog/harness.ts';

const DAY_MS = 24 * 3_600_000;

test('the figures add up, over the period and for each day', async () => {
  const { member, db, create, build, merge } = await startBacklog(['acme/app', 'acme/lib']);
  const report = (query: object = {}) => member.call('GET /v1/report', { query });
  expect(await report()).toMatchObject({
    items: 0,
    merged: 0,
    costUsd: 0,
    medianMinutesToMerge: null,
    passedFirstBuildShare: null,
  });

  const [clean, repaired, old] = [
    await create({ build: true }),
    await create({ build: true }),
    await create({ build: true }),
  ];
  await build(clean, 'pass', 0.1);
  await build(repaired, 'fail', 0.2);
  await member.call('POST /v1/items/:item/builds', { params: { item: repaired } });
  await build(repaired, 'pass', 1);
  await build(old, 'pass', 40);
  for (const item of [clean, repaired, old]) await merge(item);
  await create({ repository: 'acme/lib' });
  const move = (number: number, made: number, merged: number) =>
    db
      .updateTable('items')
      .set({
        createdAt: new Date(start - made).toISOString(),
        mergedAt: new Date(start - merged).toISOString(),
      })
      .where('number', '=', number)
      .execute();
  const start = Date.now();
  await move(clean, 10 * 60_000, 0);
  await move(repaired, 2 * DAY_MS + 30 * 60_000, 2 * DAY_MS);
  await move(old, 20 * DAY_MS, 19 * DAY_MS);
  await db
    .updateTable('claims')
    .set({ spentAt: now(-20 * DAY_MS) })
    .where('item', '=', `local/${old}`)
    .execute();

  const week = await report();
  expect(week).toMatchObject({
    items: 3,
    built: 2,
    passedFirstBuild: 1,
    passedFirstBuildShare: 0.5,
    merged: 2,
    costUsd: 1.3,
    costPerMergedUsd: 0.65,
    medianMinutesToMerge: 20,
    checks: [{ repository: 'acme/app', name: 'unit', failures: 1, flakes: 0 }],
  });
  expect(week.days).toHaveLength(8);
  for (const key of ['items', 'merged', 'passedFirstBuild', 'costUsd'] as const)
    expect(
      week.days.reduce((sum, day) => sum + day[key], 0),
      key,
    ).toBeCloseTo(week[key]);
  expect(await report({ since: '4w' })).toMatchObject({
    items: 4,
    merged: 3,
    costUsd: 41.3,
    medianMinutesToMerge: 30,
  });
  expect((await report({ since: '2001-01-01' })).days).toHaveLength(32);
  expect(await report({ repository: 'ACME/lib' })).toMatchObject({
    items: 1,
    merged: 0,
    costUsd: 0,
    checks: [],
  });

  for (const since of ['0d', 'week', '2021-02-30', '2999-01-01'])
    await expect(report({ since })).rejects.toThrow(`"${since}" is no period`);
  await expect(report({ repository: 'acme/typo' })).rejects.toThrow('acme/typo is not linked');
});

test('tests are ranked by the commits at which they failed or flaked', async () => {
  const { member, db, create } = await startBacklog();
  const item = await readItem(db, `local/${await create()}`);
  const flaky = { id: 'by chance', result: 'pass', reason: `${FLAKY}, and passed when run again.` };
  const broken = { id: 'broken', result: 'fail' };
  const results = [
    ['tests:pass', 'pass', [flaky, { id: 'steady', result: 'pass' }]],
    ['tests:pass', 'fail', [flaky, broken]],
    ['acme/lib:tests:pass', 'fail', [broken]],
    ['tests:kept', 'fail', [{ id: 'removed', result: 'fail' }]],
  ];
  for (const [at, [name, result, items]] of results.entries())
    await saveResult(db, item, {
      name,
      recorder: 'runner',
      subject: String(at),
      definition: null,
      report: { result, items },
    });

  const { tests, checks } = await member.call('GET /v1/report', {});
  expect(tests[0]).toEqual({ repository: 'acme/app', name: 'by chance', failures: 0, flakes: 2 });
  expect(
    tests
      .slice(1)
      .map(({ repository, name }) => `${repository} ${name}`)
      .sort(),
  ).toEqual(['acme/app broken', 'acme/lib broken']);
  expect(checks[0]).toEqual({ repository: 'acme/app', name: 'tests:pass', failures: 1, flakes: 2 });
});

test("in the CSV, users' text stays text", async () => {
  const { member, create } = await startBacklog();
  for (const title of [
    '=HYPERLINK("http://x.example")',
    '@SUM(1)',
    '+1',
    '-1',
    'a;=1',
    'Zoë, "quoted"\nnext',
  ])
    await create({ title });
  const [head, ...lines] = (await text(await member.call('GET /v1/report/csv', {}))).split('\r\n');
  expect(head).toMatch(/^item,title,repository,state,/);
  expect(lines.map((line) => line.split(',"acme/app"')[0])).toEqual([
    `1,"'=HYPERLINK(""http://x.example"")"`,
    `2,"'@SUM(1)"`,
    `3,"'+1"`,
    `4,"'-1"`,
    '5,"a;=1"',
    '6,"Zoë, ""quoted""\nnext"',
    '',
  ]);
});

test("a claim's cost comes from its transcripts where the gateway has no count, and never from a person's session", async () => {
  const { member, runner, create, start } = await startBacklog();
  const item = await create({ build: true });
  const claim = await start(item);
  await runner.call('POST /v1/claims/:claim/stages', {
    params: claim.params,
    body: { name: 'command', at: now() },
  });
  const costing = (costUsd: number) => ({
    subagent: false,
    digest: { turns: 1, tokens: {}, costUsd, commands: [], edits: [] },
  });
  await (
    await claim.key()
  ).call('PUT /v1/items/:item/sessions/:id', { params: { item, id: 'own' }, body: costing(2) });
  await member.call('PUT /v1/items/:item/sessions/:id', {
    params: { item, id: 'personal' },
    body: costing(90),
  });
  await claim.finish();
  expect([
    (await member.call('GET /v1/report', {})).costUsd,
    (await member.call('GET /v1/budget', {})).spentUsd,
  ]).toEqual([2, 2]);
});
