import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import pg from 'pg';
import { expect } from 'vitest';
import type { Factory, Fleet } from '../support/fleet.ts';
import type { TestRepository } from '../support/git.ts';
import { hostCheck, statesOf } from '../support/home.ts';

/** Each run leaves a line in the log, a finding and an artifact. Every tenth item fails with work that is not pushed. */
export const COMMAND = `set -e
  echo began
  outerlayer emit finding --title Began --severity low
  echo $OUTERLAYER_ITEM > item.txt
  git add item.txt
  git diff --cached --quiet || git commit -q -m Build
  git push -q
  outerlayer emit artifact item.txt
  outerlayer emit sound --result pass || true
  outerlayer work open-pr
  if [ $((OUTERLAYER_ITEM % 10)) = 3 ]; then echo unpushed > left.txt; exit 42; fi`;

/** Every fifth item fails `sound`, although its build records a pass for it. */
export const FILES = {
  ...hostCheck('built', 'test -f item.txt'),
  ...hostCheck('sound', 'test $(($(cat item.txt) % 5)) != 0'),
};

/** Whether a fault may have ended the claim. A command that finds the disk full fails, and the disk may be free by then. */
export function wasCutShort({ code = '', reason = '' }: { code?: string; reason?: string }) {
  return ['host_lost', 'disk_full'].includes(code) || (code === 'exit_status' && !/status 42\b/.test(reason));
}

/**
 * The item has the right verdict, no command of it ran twice, and its work is whole. `lostHost` says that one of its
 * supervisors was killed or had its disk filled, which loses the end of its logs.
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
  const commandFails = item % 10 === 3;
  const passes = !commandFails && item % 5 !== 0;
  const endings = claims
    .filter((one) => !(lostHost && wasCutShort(one)))
    .map(({ status, code }) => code ?? status);
  const reasons = `${what}: ${claims.map(({ reason }) => reason).join(' | ')}`;
  expect.soft(endings, reasons).toEqual([commandFails ? 'exit_status' : 'succeeded']);
  expect
    .soft([shown.verdict === 'pass', statesOf(shown).sound === 'pass'], reasons)
    .toEqual([passes, passes]);
  expect.soft(shown.pullRequests, what).toMatchObject([{ state: 'open' }]);
  expect.soft(findings.length, what).toBeGreaterThanOrEqual(1);
  expect.soft(findings.length, what).toBeLessThanOrEqual(claims.length);

  const branch = `outerlayer/${factory}/${item}`;
  expect
    .soft(await origin.tryGit('rev-list', '--count', `main..${branch}`), what)
    .toEqual({ ok: true, output: '1\n' });
  const artifact = await api.call('GET /v1/items/:item/artifacts/:id', {
    params: { item, id: artifacts.at(-1)!.id },
  });
  expect.soft(await text(artifact), what).toBe(`${item}\n`);
  if (commandFails) {
    const params = { item, claim: shown.patches?.find(({ current }) => current)?.claim ?? 'none' };
    const patch = await api.call('GET /v1/items/:item/claims/:claim/patch', { params }).then(text, String);
    expect.soft(patch, what).toContain('+unpushed');
  }
  if (lostHost) return;
  const params = { item, claim: claims[0]!.id, name: 'command.log' };
  const log = await text(await api.call('GET /v1/items/:item/claims/:claim/logs/:name', { params }));
  expect.soft(log.match(/^began$/gm), what).toHaveLength(1);
}

/** No workflow, sandbox, key or slot, and no job whose command began twice. A slot's reservation takes a minute to lapse. */
export async function expectNothingLeft({ temporal, databaseUrl }: Fleet, factories: Factory[]) {
  const soon = { timeout: 200_000, interval: 1000 };
  const running = "ExecutionStatus = 'Running' AND WorkflowType IN ('item', 'claim')";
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
