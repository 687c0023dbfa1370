import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import pg from 'pg';
import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { installTemporalRuntime } from '../../workers/temporal-runtime.ts';
import { atMost, median, show } from '../bench/measure.ts';
import { startFleet } from '../support/fleet.ts';
import { hostCheck } from '../support/home.ts';
import { memoryMb } from '../support/processes.ts';
import { startSimulatedRunner } from './simulated-runner.ts';

const SIZES = (process.env.LOAD_RUNNERS ?? '300,30').split(',').map(Number);
const COMMAND_SECONDS = Number(process.env.LOAD_SECONDS ?? 320);
/** Items are made at this rate in either fleet, until each runner has one. */
const ITEMS_A_SECOND = 1;
const IDLE_SECONDS = 12;

const results: Awaited<ReturnType<typeof measure>>[] = [];
installTemporalRuntime(pino({ level: 'error' }));

test.for(SIZES)(
  '%d runners each build one item',
  async (runners) => void results.push(await measure(runners)),
);

test.skipIf(SIZES.length < 2)('what a claim costs hardly grows with the fleet', () => {
  expect(results).toHaveLength(SIZES.length);
  const [least, most] = [Math.min(...SIZES), Math.max(...SIZES)];
  const [few, many] = [results[SIZES.indexOf(least)]!, results[SIZES.indexOf(most)]!];
  for (const name of ['CPU', 'database writes', 'Temporal actions'])
    atMost(1.2, `${name} for a claim, ${most} / ${least} runners`, many[name] / few[name], 'times');
  atMost(2, "the control plane's peak memory likewise", many.memory / few.memory, 'times');
});

async function measure(runners: number) {
  const fleet = await startFleet({
    isCluster: true,
    planes: 1,
    runners: 0,
    files: hostCheck('unit', 'true'),
  });
  const { api, origin, planes, temporal } = fleet;
  const clone = origin.clone();
  clone.commit({ 'change.txt': 'A change\n' });
  clone.git('push', 'origin', 'HEAD:refs/heads/template');
  const work = {
    origin: { folder: origin.folder, tree: origin.git('rev-parse', 'template^{tree}') },
    commandMs: COMMAND_SECONDS * 1000,
  };
  const database = new pg.Client(fleet.databaseUrl);
  await database.connect();
  onTestFinished(() => database.end());

  async function counters() {
    const [{ writes }] = (
      await database.query(
        'select tup_inserted + tup_updated + tup_deleted as writes from pg_stat_database where datname = current_database()',
      )
    ).rows;
    const temporalMetrics = await (await fetch(temporal.metricsUrl)).text();
    return {
      at: Date.now(),
      CPU: cpuMs(planes[0]!.pid()),
      'database writes': Number(writes),
      'Temporal actions': sumOf(temporalMetrics, /^action\{.*\} (\S+)$/gm),
      requests: sumOf(await planeMetrics(), /^outerlayer_http_request_duration_seconds_count\{.*\} (\S+)$/gm),
      "Temporal's CPU": temporal.services.reduce((sum, { pid }) => sum + cpuMs(pid()), 0),
    };
  }
  const planeMetrics = async () =>
    (await fetch(`${fleet.url}/metrics`, { headers: { authorization: `Bearer ${fleet.adminKey}` } })).text();

  // What an empty control plane costs is taken off, or it would flatter the larger fleet. So is the first claim's warm-up.
  const endpointOf = async (name: string) => ({
    url: `http://127.0.0.1:${planes[0]!.port}`,
    key: (await api.call('POST /v1/keys', { body: { kind: 'runner', name } })).secret,
  });
  const stopFirst = await startSimulatedRunner('first', await endpointOf('first'), { ...work, commandMs: 0 });
  await fleet.ended(await fleet.build());
  await stopFirst();
  await sleep(3000);
  const beforeIdle = await counters();
  await sleep(IDLE_SECONDS * 1000);
  const afterIdle = await counters();

  const names = Array.from({ length: runners }, (_, at) => `runner-${at + 1}`);
  const stops = await pMap(names, async (name) => startSimulatedRunner(name, await endpointOf(name), work), {
    concurrency: 8,
  });
  onTestFinished(() => Promise.all(stops.map((stop) => stop())));
  const before = await counters();
  const making = names.map((_, at) =>
    sleep((at * 1000) / ITEMS_A_SECOND).then(() => fleet.build({ automations: true })),
  );
  const waits: number[] = [];
  const patienceMs = 1000 * (runners / ITEMS_A_SECOND + COMMAND_SECONDS + 300);
  let mostRunning = 0;
  for (let counts; counts?.['needs-person'] !== runners + 1; await sleep(1000)) {
    expect(Date.now() - before.at, JSON.stringify(counts)).toBeLessThan(patienceMs);
    const askedAt = performance.now();
    counts = await api.call('GET /v1/item-counts', {});
    waits.push(performance.now() - askedAt);
    mostRunning = Math.max(mostRunning, counts.running);
  }
  // PostgreSQL adds an idle connection's counts within ten seconds.
  await sleep(11_000);
  const after = await counters();

  const claims = (await pMap(await Promise.all(making), fleet.show, { concurrency: 4 })).map(
    ({ verdict, claims: [claim, ...others] }) => {
      expect.soft([verdict, claim!.status, others], claim!.reason).toEqual(['pass', 'succeeded', []]);
      return (Date.parse(claim!.endedAt!) - Date.parse(claim!.createdAt)) / 1000 - COMMAND_SECONDS;
    },
  );
  const share = (after.at - before.at) / (afterIdle.at - beforeIdle.at);
  const figures = { memory: memoryMb(planes[0]!.pid(), 'VmHWM') };
  for (const name of Object.keys(after).filter((one) => one !== 'at')) {
    figures[name] = (after[name] - before[name] - share * (afterIdle[name] - beforeIdle[name])) / runners;
    show(`${runners} runners, for a claim: ${name}`, figures[name], name.endsWith('CPU') ? 'ms' : '');
  }
  show(`${runners} runners: the control plane's peak memory`, figures.memory, 'MB');
  show(
    `${runners} runners: a claim's time beyond its command, median`,
    median(claims),
    's',
    `at worst ${Math.max(...claims).toFixed(1)} s`,
  );
  show(
    `${runners} runners: a read of the list's counts, median`,
    median(waits),
    'ms',
    `at worst ${Math.round(Math.max(...waits))} ms`,
  );
  expect.soft(mostRunning, 'claims at once').toBe(runners);
  return figures;
}

/** With that of the processes that it has waited for, such as git. */
function cpuMs(pid: number) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]!.split(' ');
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  const ofChild = (child: string) => {
    try {
      return cpuMs(Number(child));
    } catch {
      return 0;
    }
  };
  return (
    10 * fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0) +
    children.reduce((sum, child) => sum + ofChild(child), 0)
  );
}

function sumOf(metrics: string, line: RegExp) {
  return Array.from(metrics.matchAll(line), ([, value]) => Number(value)).reduce(
    (sum, value) => sum + value,
    0,
  );
}
