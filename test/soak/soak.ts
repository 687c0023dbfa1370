import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { expect, onTestFinished } from 'vitest';
import { settingsFor } from '../control/forges/github/harness.ts';
import { startFleet, type Factory } from '../support/fleet.ts';
import { startGitHub } from '../support/github/index.ts';
import { memoryMb, signalIfAlive } from '../support/processes.ts';
import { startTestS3 } from '../support/s3.ts';
import { mountSmallDisk } from '../support/small-disk.ts';
import { COMMAND, FILES } from './command.ts';
import { faultsOnSchedule, type Victim } from './faults.ts';
import { CHECKPOINT_SECONDS, followItem } from './follow-item.ts';
import { hostFaults } from './host-faults.ts';
import { expectGreenBase, expectNothingLeft } from './invariants.ts';

/** Each request with a multiple of this number is for a batch. The first also starts a schedule. */
const BATCH_EVERY = 15;

interface SoakOptions {
  requests: number;
  seed: number;
  /** The longest that a runner goes without a fault. The other parts get up to three times that. */
  upSeconds: number;
  /** The longest freeze, and how long the disk stays full. A kill lasts up to half of it. */
  downSeconds: number;
  isCluster?: boolean;
}

/** Builds and merges items in two factories, on PostgreSQL and S3, while every process is killed and frozen. It needs root. */
export async function soak({ requests, seed, upSeconds, downSeconds, isCluster }: SoakOptions) {
  const [github, s3] = await Promise.all([startGitHub(), startTestS3()]);
  onTestFinished(s3.stop);
  github.pageSize = 100;
  const remote = github.repository('acme/app', FILES);
  let disk!: ReturnType<typeof mountSmallDisk>;
  const fleet = await startFleet({
    isCluster,
    files: FILES,
    runners: 2,
    runner: { command: COMMAND, minFreeDiskMb: 32, checkpointSeconds: CHECKPOINT_SECONDS },
    control: { github: settingsFor(github), blobs: s3.settings },
    prepareRunner(home, index) {
      if (index === 0) disk = mountSmallDisk(`${home.path}/runner`, 256);
    },
  });
  const beta = await fleet.addFactory('beta', 1);
  const factories: Factory[] = [fleet, beta];
  github.webhooks.url = `${fleet.url}/v1/github/webhook`;
  await fleet.api.call('POST /v1/repositories', { body: { url: remote.webUrl } });

  const hosts = hostFaults(factories);
  const [watchedPlane, watchedRunner, destroyed] = [fleet.planes[1]!, fleet.runners[1]!, beta.runners[0]!];
  const victim = (name: string, part: Victim['part'], times: number): Victim => ({
    name,
    part,
    upSeconds: times * upSeconds,
    isNeverKilled: part === watchedPlane || part === watchedRunner,
  });
  const victims = [
    ...fleet.runners.map((part) => victim('runners', part, 1)),
    {
      ...victim('runners', { ...destroyed, signal: (name) => signalIfAlive(destroyed.pid(), name) }, 1),
      isNeverKilled: true,
    },
    ...fleet.planes.map((part) => victim('control planes', part, 2)),
    victim('supervisors', hosts.supervisors, 1),
    ...fleet.temporal.services.map((part) => victim(`Temporal's ${part.name}`, part, 3)),
    victim('PostgreSQL', fleet.postgres, 3),
    victim('S3', s3, 3),
  ];
  const storing = victims.filter(({ name }) => !/runners|Temporal/.test(name));
  const calmSeconds = () => (Date.now() - Math.max(...storing.map(({ upSince = 0 }) => upSince))) / 1000;
  const done = new AbortController();
  setMaxListeners(victims.length, done.signal);
  const startedAt = Date.now();
  const faulting = faultsOnSchedule(victims, seed, downSeconds * 1000, done.signal);

  /** What an item's running workflows wait for. */
  async function workflowsOf(factory: string, item: number) {
    const { workflow } = fleet.temporal.client();
    const found = [];
    for await (const { workflowId } of workflow.list({ query: "ExecutionStatus = 'Running'" })) {
      if (!`${workflowId}/`.includes(`/${factory}/${item}/`)) continue;
      const { pendingActivities, pendingWorkflowTask } = (await workflow.getHandle(workflowId).describe())
        .raw;
      found.push({ workflowId, waitsFor: JSON.stringify({ pendingActivities, pendingWorkflowTask }) });
    }
    return found;
  }

  const items: Awaited<ReturnType<typeof followItem>>[] = [];
  /** After each item. */
  const memory: { plane: number; runner: number }[] = [];
  let filling = Promise.resolve();
  async function follow(factory: Factory, item: number) {
    async function commentsOn() {
      const { pullRequests } = await factory.api.call('GET /v1/items/:item/pull-requests', {
        params: { item },
      });
      if (pullRequests[0]?.repository !== remote.name) return pullRequests.map(({ comment }) => comment);
      const pulls = remote.pulls.filter(({ branch }) => branch === pullRequests[0]?.branch);
      return remote.comments
        .filter(
          (one) => pulls.some(({ number }) => number === one.number) && !one.body.includes('Which colour?'),
        )
        .map(({ body }) => body);
    }
    const originOf = (name: string) => (name === remote.name ? remote.bare : fleet.origin);
    items.push(await followItem({ factory, hosts, calmSeconds, workflowsOf, originOf, commentsOn }, item));
    memory.push({ plane: memoryMb(watchedPlane.pid()), runner: memoryMb(watchedRunner.pid()) });
    if (items.length === Math.floor(requests / 3)) filling = hosts.fillDisk(fleet, disk, downSeconds);
    if (items.length % 25 === 0)
      process.stdout.write(`${items.length} items after ${Math.round((Date.now() - startedAt) / 1000)} s\n`);
  }

  let isAsking = true;
  let scheduling = Promise.resolve(0);
  const order = { automations: false, build: true };
  /** Returns how many items it made. */
  async function followSchedule() {
    const item = { ...order, title: 'Scheduled', repository: fleet.repository, alone: true };
    await fleet.api.call('POST /v1/schedules', { body: { name: 'each-minute', cron: '* * * * *', item } });
    let count = 0;
    for (let isLast = false; !isLast; await sleep(3000)) {
      isLast = !isAsking;
      if (isLast) await fleet.api.call('DELETE /v1/schedules/:name', { params: { name: 'each-minute' } });
      const { entries } = await fleet.api.call('GET /v1/items', {
        query: { search: 'Scheduled', state: 'open' },
      });
      expect.soft(entries.length, "the schedule's open items").toBeLessThanOrEqual(1);
      for (const entry of entries) await follow(fleet, entry.item);
      count += entries.length;
    }
    return count;
  }

  async function ask(factory: Factory, request: number) {
    if (factory !== fleet || request % BATCH_EVERY !== 0) {
      const isOnGitHub = factory === fleet && request % 3 === 1;
      return follow(
        factory,
        await factory.build({ alone: true, ...(isOnGitHub && { repository: remote.name }) }),
      );
    }
    if (request === BATCH_EVERY) scheduling = followSchedule();
    const batch = await fleet.api.call('POST /v1/batches', {
      body: { ...order, title: 'Everywhere', each: '**' },
    });
    expect.soft(batch.items).toHaveLength(2);
    await Promise.all(batch.items.map((item) => follow(fleet, item)));
  }

  // Only a few are asked for at a time, so that the requests meet the outages too.
  const shares = [requests - Math.floor(requests / 3), Math.floor(requests / 3)];
  const asking = Promise.all(
    factories.map((factory, at) =>
      pMap(Array.from({ length: shares[at]! }), (_, index) => ask(factory, index + 1), {
        concurrency: 3 * factory.runners.length,
      }),
    ),
  ).finally(() => (isAsking = false));
  const [scheduled, faults] = await Promise.all([
    asking.then(() => scheduling).finally(() => done.abort()),
    faulting,
  ]);
  const seconds = Math.round((Date.now() - startedAt) / 1000);
  await filling;

  for (const { factory, api } of factories) {
    const numbers = items.filter((one) => one.factory === factory).map(({ item }) => item);
    const { all } = await api.call('GET /v1/item-counts', {});
    expect
      .soft(numbers.toSorted((a, b) => a - b))
      .toEqual(Array.from({ length: all }, (_, index) => index + 1));
  }
  const landed = items.filter(({ hasLanded }) => hasLanded);
  for (const origin of [fleet.origin, remote.bare])
    expectGreenBase(
      origin,
      landed.filter((one) => one.origin === origin).map(({ name }) => name),
    );
  await expectNothingLeft(fleet, factories);

  return {
    seconds,
    items: items.length,
    scheduled,
    landed: landed.length,
    keptOut: items.filter(({ isKeptOut }) => isKeptOut).length,
    cutShort: items.flatMap(({ claims }) => claims.slice(1)).length,
    /** For each destroyed host. */
    lostSeconds: items.flatMap(({ lostSeconds }) => lostSeconds ?? []),
    hosts: [
      ...new Set(items.flatMap(({ factory, claims }) => claims.map(({ host }) => `${factory} ${host}`))),
    ],
    faults,
    memory,
  };
}
