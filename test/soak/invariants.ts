import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import pg from 'pg';
import { expect } from 'vitest';
import type { Factory, Fleet } from '../support/fleet.ts';
import type { TestRepository } from '../support/git.ts';
import { statesOf } from '../support/home.ts';
import { planOf } from './command.ts';

/** Whether a fault may have ended the claim. A command that finds the disk full fails, and the disk may be free by then. */
export function wasCutShort({ code = '', reason = '' }: { code?: string; reason?: string }) {
  return ['host_lost', 'disk_full'].includes(code) || (code === 'exit_status' && !/status 42\b/.test(reason));
}

/**
 * The item has the right verdict, no command of it ran twice, and its work is whole. `lostHost` says that one of its
 * supervisors was killed or had its disk filled, which may cost a claim and the end of its logs, but no work.
 */
export async function expectBuiltOnce(
  { api, factory, show }: Factory,
  item: number,
  origin: TestRepository,
  lostHost: boolean,
) {
  const what = `${factory} #${item}`;
  const shown = await show(item);
  const { claims, findings, artifacts } = shown;
  const { name, commandFails, isUnsound, rival, asks } = planOf(factory, item);
  const branch = `outerlayer/${factory}/${item}`;
  const linesOf = async (...args: string[]) => (await origin.tryGit(...args)).output.trim().split('\n');
  const isSound = !commandFails && !isUnsound;
  const meetsRival = (await linesOf('ls-tree', '--name-only', `${branch}:items`)).includes(
    `${factory}-${rival}`,
  );
  const endings = claims
    .filter((one) => !(lostHost && wasCutShort(one)))
    .map(({ status, code }) => code ?? status);
  const reasons = `${what}: ${claims.map(({ reason }) => reason).join(' | ')}`;
  expect.soft(endings, reasons).toEqual([commandFails ? 'exit_status' : 'succeeded']);
  expect
    .soft([shown.verdict === 'pass', statesOf(shown).sound === 'pass'], reasons)
    .toEqual([isSound && !meetsRival, isSound]);
  expect.soft(shown.pullRequests, what).toMatchObject([{ state: 'open' }]);
  expect.soft(findings.length, what).toBeGreaterThanOrEqual(1);
  expect.soft(findings.length, what).toBeLessThanOrEqual(claims.length);

  // A run makes its finding after its line in `runs`, so a line too few is work that was lost.
  const runs = await linesOf('show', `${branch}:items/${name}/runs`);
  expect.soft(runs.length, what).toBeGreaterThanOrEqual(findings.length);
  const commits = await linesOf('log', '--format=%s', `--grep=^Build ${name}$`, branch);
  expect
    .soft([commits[0], commits.length <= runs.length, runs.length <= claims.length], what)
    .toEqual([`Build ${name}`, true, true]);
  if (asks)
    expect.soft(await linesOf('show', `${branch}:items/${name}/answer`), what).toEqual([`Blue ${item}`]);
  const artifact = await api.call('GET /v1/items/:item/artifacts/:id', {
    params: { item, id: artifacts.at(-1)!.id },
  });
  expect.soft(await text(artifact), what).toBe(`${item}\n`);
  if (commandFails) {
    const params = { item, claim: shown.patches?.find(({ current }) => current)?.claim ?? 'none' };
    const patch = await api.call('GET /v1/items/:item/claims/:claim/patch', { params }).then(text, String);
    expect.soft(patch, `${reasons} ${JSON.stringify(shown.patches)}`).toContain('+unpushed');
  }
  if (lostHost) return;
  const params = { item, claim: claims[0]!.id, name: 'command.log' };
  const log = await text(await api.call('GET /v1/items/:item/claims/:claim/logs/:name', { params }));
  expect.soft(log.match(/^began$/gm), what).toHaveLength(1);
}

/** Main passes both checks at each of its commits, and has gained exactly these items, one at a time. */
export function expectGreenBase(origin: TestRepository, landed: string[]) {
  const commits = origin.git('rev-list', '--first-parent', 'main').split('\n');
  const trees = commits.map((commit) =>
    origin.git('ls-tree', '-d', '--name-only', `${commit}:items`).split('\n').filter(Boolean),
  );
  const isBad = (name: string, _at: number, tree: string[]) =>
    /[035]$/.test(name) || (name.endsWith('6') && tree.includes(name.replace(/6$/, '7')));
  expect.soft(trees.flatMap((tree) => tree.filter(isBad))).toEqual([]);
  expect.soft(trees[0]!.toSorted()).toEqual(landed.toSorted());
  expect.soft(new Set(trees.map(({ length }) => length)).size).toBe(landed.length + 1);
}

/** No workflow, sandbox, key or slot, and no job whose command began twice. A slot's reservation takes a minute to lapse. */
export async function expectNothingLeft({ temporal, databaseUrl }: Fleet, factories: Factory[]) {
  const soon = { timeout: 200_000, interval: 1000 };
  const running = "ExecutionStatus = 'Running' AND WorkflowType IN ('item', 'claim', 'mergeQueue')";
  await expect.poll(async () => (await temporal.client().workflow.count(running)).count, soon).toBe(0);
  for (const { api, runners } of factories) {
    const freeSlots = async () =>
      (await api.call('GET /v1/hosts', { query: {} })).entries.map((host) => host.freeSlots);
    await expect.poll(freeSlots, soon).toEqual(runners.map(() => 1));
    for (const { home } of runners) {
      await expect.poll(() => home.processes(), soon).toEqual([]);
      await expect.poll(() => home.trash(), soon).toEqual([]);
      const files = home.jobs().flatMap((job) => [join(job, 'sandboxes'), join(job, 'item-key')]);
      expect(files.filter(existsSync)).toEqual([]);
      const logs = home
        .jobs()
        .map((job) => join(job, 'command.log'))
        .filter(existsSync);
      expect(logs.filter((log) => /^began$[^]*^began$/m.test(readFileSync(log, 'utf8')))).toEqual([]);
    }
  }
  const database = new pg.Client(databaseUrl);
  await database.connect();
  const { rows } = await database
    .query(
      "select revoked_at is not null as revoked, count(*)::int from api_keys where kind = 'item' group by 1",
    )
    .finally(() => database.end());
  expect(rows).toEqual([{ revoked: true, count: expect.any(Number) }]);
}
