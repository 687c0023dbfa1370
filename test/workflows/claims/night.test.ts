import { expect, onTestFinished, test } from 'vitest';
import { TestRepository } from '../../support/git.ts';
import { hostCheck, TestHome } from '../../support/home.ts';
import { ASK_MODEL, startModel } from '../../support/model.ts';

const NAMES = ['current', 'plain-1', 'plain-2', 'plain-3', 'stubborn'];

/** It asks the model once, and then raises the version. In one repository it gets that right only as an amend. */
const AGENT = `set -e
${ASK_MODEL}
case $(cat version) in
  2) exit 0 ;;
  stubborn) echo wrong > version ;;
  *) echo 2 > version ;;
esac
git commit -qam 'Raise the version' && git push -q`;

test('a schedule takes a change over five repositories to main, through a repair and a restart, and the report adds up', async () => {
  const model = await startModel(() => ({ text: '2' }));
  onTestFinished(() => model.close());
  const home = new TestHome();
  const claude = { credentialFile: home.write('model-key', 'dummy-model-key'), baseUrl: model.url };
  home.configure({ runner: { command: AGENT, slots: 2, claude } });
  const stack = await home.dev();
  const origins = NAMES.map((name) =>
    TestRepository.bare({
      ...hostCheck('version', 'grep -qx 2 version'),
      version: { current: '2', stubborn: name }[name] ?? '1',
    }),
  );
  for (const [at, { folder }] of origins.entries())
    await home.json('repo', 'add', folder, '--name', `acme/${NAMES[at]}`);

  const refused = await home.cli(
    'schedule',
    'add',
    'bad',
    '--cron',
    'nightly',
    '--each',
    '*',
    '--title',
    'A',
  );
  expect(refused.stderr).toContain(
    'The cron line "nightly" in the time zone "UTC" cannot be used: CronString',
  );

  // One night alone: a cron line of seven fields has seconds and a year.
  const due = new Date(Date.now() + 15_000);
  const fields = [
    due.getUTCSeconds(),
    due.getUTCMinutes(),
    due.getUTCHours(),
    due.getUTCDate(),
    due.getUTCMonth() + 1,
  ];
  const cron = `${fields.join(' ')} * ${due.getUTCFullYear()}`;
  await home.json(
    'schedule',
    'add',
    'nightly',
    '--cron',
    cron,
    '--each',
    'acme/*',
    '--title',
    'Move to version 2',
    '--auto-merge',
  );
  const counts = () => home.api().call('GET /v1/item-counts', {});
  await expect.poll(async () => (await counts()).merged).toBeGreaterThan(0);
  expect((await counts()).open).toBeGreaterThan(0);
  await stack.stop('SIGKILL');
  await home.dev();
  await expect.poll(counts).toMatchObject({ all: 5, merged: 4, closed: 1 });

  for (const origin of origins) expect(origin.git('show', 'main:version')).toBe('2');
  const [{ lastRun }] = await home.json('schedule', 'list');
  const { entries } = await home.json('work', 'list', '--batch', lastRun.batch);
  const items = await Promise.all(entries.reverse().map(({ item }) => home.show(item)));
  expect(
    items.map(({ unchanged, claims }) => [unchanged, claims.map(({ requestedBy }) => requestedBy)]),
  ).toEqual([
    [true, ['admin']],
    ...Array.from({ length: 3 }, () => [undefined, ['admin']]),
    [undefined, ['admin', 'fix-failed-checks']],
  ]);

  const report = await home.json('report');
  const costs = items.map(({ cost }) => cost.usd);
  expect([model.requests.length, costs[0] > 0]).toEqual([6, true]);
  expect(report).toMatchObject({
    items: 5,
    merged: 4,
    built: 4,
    passedFirstBuild: 3,
    checks: [{ name: 'version', failures: 1 }],
  });
  expect(report.costUsd).toBeCloseTo(6 * costs[0], 6);
  expect(report.costUsd).toBeCloseTo(
    costs.reduce((sum, usd) => sum + usd),
    6,
  );
  const minutes = items.flatMap(({ merges = [], createdAt }) =>
    merges.map(({ at }) => (Date.parse(at) - Date.parse(createdAt)) / 60_000),
  );
  expect(report.medianMinutesToMerge).toBeGreaterThanOrEqual(Math.min(...minutes) - 0.01);
  expect((await home.cli('report', '--csv')).stdout.split('\n')).toHaveLength(6);
});

test('the next free slot goes to the most urgent claim, and a held one starts by itself', async () => {
  const home = new TestHome({
    runner: {
      command: 'echo $OUTERLAYER_ITEM > $OUTERLAYER_ITEM; git add -A; git commit -qm Build; git push -q',
      slots: 1,
    },
  });
  await home.dev('--no-runner');
  await home.json('repo', 'add', TestRepository.bare(hostCheck('unit', 'true')).folder, '--name', 'acme/app');
  const create = async (...flags: (string | number)[]) =>
    (await home.json('work', 'create', '--repo', 'acme/app', '--title', 'A change', '--build', ...flags))
      .item;
  const [low, normal, raised] = [
    await create('--priority', 'low', '--auto-merge'),
    await create(),
    await create(),
  ];
  const held = await create('--priority', 'urgent', '--after', low);
  await home.json('work', 'edit', '--item', raised, '--priority', 'urgent');
  const order = [raised, normal, low, held];
  expect((await home.json('queue')).claims.map(({ item }) => item)).toEqual(order);

  const temporal = await home.temporal();
  const keysOf = async (item: number) =>
    (await temporal.workflow.getHandle(`claim/local/${item}/1`).describe()).raw.pendingActivities!.map(
      (one) => one.activityOptions?.priority?.priorityKey ?? one.priority?.priorityKey,
    );
  await expect.poll(() => Promise.all(order.map(keysOf))).toEqual([[1], [3], [5], []]);
  await home.runner();
  await home.ended(held);
  const starts = await Promise.all(
    order.map(async (item) => (await home.show(item)).claims[0]!.stages[0]!.at),
  );
  expect(starts).toEqual(starts.toSorted());
});
