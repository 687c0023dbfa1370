import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Client as TemporalClient, Connection } from '@temporalio/client';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { buildCluster, startCluster } from '../../scripts/temporal-cluster.mjs';
import { Client } from '../../shared/client/client.ts';
import { freePort } from '../../workers/stack/ports.ts';
import { startTemporalServer } from '../../workers/stack/temporal-server.ts';
import { startBalancer } from './balancer.ts';
import { temporaryFolder, TestRepository, type Files } from './git.ts';
import { TestHome } from './home.ts';
import { startTestPostgres } from './postgres.ts';

export type Fleet = Awaited<ReturnType<typeof startFleet>>;
export type Factory = Awaited<ReturnType<Fleet['addFactory']>>;

export interface FleetOptions {
  /** Temporal's four services on the fleet's PostgreSQL, in place of its single process. */
  isCluster?: boolean;
  planes?: number;
  runners?: number;
  /** The `control` and `runner` settings. */
  control?: object;
  runner?: object;
  prepareRunner?: (home: TestHome, index: number) => void;
  /** The first commit of the one repository. */
  files?: Files;
  /** Makes the variables by which planes and runners reach the Temporal at that address. */
  temporalEnv?: (
    address: string,
  ) => Promise<{ plane: Record<string, string>; runner: Record<string, string> }>;
}

export const FLEET_FACTORY = 'acme';

/**
 * PostgreSQL, Temporal, a git server, control planes behind a load balancer, and runners, set up with an
 * operator's commands. `postgres`, each of `temporal.services`, each plane and each runner have `kill()`, `start()` and `signal()`.
 * Call it in a test, whose end stops everything.
 */
export async function startFleet({
  planes: planeCount = 2,
  runners: runnerCount = 3,
  ...options
}: FleetOptions = {}) {
  const starting = startPostgres();
  const [postgres, temporal, { origin, url: originUrl }] = await Promise.all([
    starting,
    options.isCluster ? starting.then(startTemporalCluster) : startTemporal(),
    startOrigin(options.files),
  ]);
  const env = (await options.temporalEnv?.(temporal.address)) ?? {
    plane: { TEMPORAL_ADDRESS: temporal.address },
    runner: {},
  };
  const databaseUrl = await postgres.database();
  const planes = await times(planeCount, async () => {
    const home = new TestHome(
      { control: options.control },
      { ...env.plane, OUTERLAYER_DATABASE_URL: databaseUrl },
    );
    const port = await freePort();
    return { port, ...(await restartable(home, () => home.serve('--port', String(port)))) };
  });
  const balancer = await startBalancer(planes.map(({ port }) => port));
  onTestFinished(() => balancer.stop());
  const { url } = balancer;

  const { secret: adminKey } = await planes[0]!.home.json('serve', 'admin-key');

  /** A factory with the git server's repository. `prepare` gets each runner's home before that starts. */
  async function addFactory(
    factory: string,
    count: number,
    prepare?: (home: TestHome, index: number) => void,
  ) {
    const operator = new TestHome();
    await operator.json('login', '--url', url, '--key', adminKey);
    const { secret: memberKey } = await operator.json('factory', 'create', factory);
    await operator.json('login', '--url', url, '--key', memberKey);
    const api = new Client({ url, key: memberKey }, { patienceMs: 120_000 });
    const { name: repository } = await api.call('POST /v1/repositories', { body: { url: originUrl } });

    const runners = await times(count, async (index) => {
      const name = `runner-${index + 1}`;
      const home = new TestHome(
        { runner: { name, isolation: 'builtin:bubblewrap', ...options.runner } },
        env.runner,
      );
      prepare?.(home, index);
      const { secret } = await api.call('POST /v1/keys', { body: { kind: 'runner', name } });
      await home.json('login', '--url', url, '--key', secret);
      return { name, ...(await restartable(home, () => home.runner())) };
    });

    /** Makes an item, asks for its build, and returns its number. */
    async function build(fields: object = {}) {
      const body = { repository, title: 'A change', automations: false, ...fields };
      const { item } = await api.call('POST /v1/items', { body });
      await api.call('POST /v1/items/:item/builds', { params: { item } });
      return item;
    }

    const show = (item: number) => api.call('GET /v1/items/:item', { params: { item } });

    /** The item, once it has a claim and all its claims have ended. */
    async function ended(item: number, timeout?: number) {
      const hasEnded = async () => (await show(item)).claims.at(-1)?.endedAt !== undefined;
      await expect.poll(hasEnded, timeout ? { interval: 1500, timeout } : { interval: 500 }).toBe(true);
      return show(item);
    }

    return { factory, runners, operator, memberKey, api, repository, build, show, ended };
  }

  const first = await addFactory(FLEET_FACTORY, runnerCount, options.prepareRunner);
  return { ...first, postgres, temporal, planes, origin, url, databaseUrl, adminKey, addFactory };
}

function times<Part>(count: number, make: (index: number) => Promise<Part>) {
  return Promise.all(Array.from({ length: count }, (_, index) => make(index)));
}

async function restartable(home: TestHome, start: () => ReturnType<TestHome['runner']>) {
  let running = await start();
  return {
    home,
    /** What it has logged since its last start. */
    output: () => running.output(),
    pid: () => running.pid,
    signal(name: NodeJS.Signals) {
      if (!existsSync(`/proc/${running.pid}`))
        throw new Error(`It has ended by itself:\n${running.output().slice(-5000)}`);
      running.signal(name);
    },
    kill: (signal: NodeJS.Signals = 'SIGKILL') => running.stop(signal),
    start: async () => void (running = await start()),
  };
}

async function startPostgres() {
  const postgres = await startTestPostgres();
  onTestFinished(() => postgres.stop());
  return postgres;
}

async function startTemporal() {
  const place = { folder: temporaryFolder(), port: await freePort() };
  let server = await startTemporalServer(place);
  onTestFinished(() => server.stop());
  const service = {
    name: 'server',
    signal: (name: NodeJS.Signals) => void process.kill(server.pid!, name),
    kill: () => server.stop(),
    start: async () => void (server = await startTemporalServer(place)),
  };
  return { address: server.address, client: clientsOf(server.address), services: [service], ...service };
}

async function startTemporalCluster(postgres: Awaited<ReturnType<typeof startPostgres>>) {
  await buildCluster();
  const cluster = await startCluster({ postgresUrl: await postgres.database('test') });
  onTestFinished(cluster.stop);
  return { ...cluster, client: clientsOf(cluster.address) };
}

function clientsOf(address: string) {
  const connection = Connection.lazy({ address });
  onTestFinished(() => connection.close());
  return (namespace?: string) => new TemporalClient({ connection, ...(namespace && { namespace }) });
}

/** A bare repository behind `git daemon`, since a served control plane takes no local path. */
export async function startOrigin(files: Files | undefined) {
  const origin = TestRepository.bare(files);
  const base = temporaryFolder();
  await execa('ln', ['-s', origin.folder, join(base, 'app')]);
  const port = await freePort();
  const program = join(origin.git('--exec-path'), 'git-daemon');
  const flags = ['--listen=127.0.0.1', `--port=${port}`, '--export-all', '--enable=receive-pack'];
  const daemon = execa(program, [...flags, '--max-connections=0', `--base-path=${base}`], {
    reject: false,
    stdio: 'ignore',
  });
  onTestFinished(async () => {
    daemon.kill();
    await daemon;
  });
  const url = `git://127.0.0.1:${port}/app`;
  await expect.poll(async () => (await origin.tryGit('ls-remote', url)).ok).toBe(true);
  return { origin, url };
}
