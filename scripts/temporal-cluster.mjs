// Runs Temporal's four services on PostgreSQL, at the version and with the settings of docker-compose.yml. The first
// run builds them from Temporal's Go module, which takes about eight minutes of CPU.
//
//   node scripts/temporal-cluster.mjs                                    only builds
//   node scripts/temporal-cluster.mjs postgres://me@127.0.0.1:5432 [port]   runs until Ctrl-C, on 127.0.0.1:7233
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Connection } from '@temporalio/client';
import { execa } from 'execa';
import { parse } from 'yaml';

const root = fileURLToPath(new URL('..', import.meta.url));
const compose = parse(readFileSync(join(root, 'docker-compose.yml'), 'utf8'));
const version = compose.services.temporal.image.split(':')[1];
const programs = join(root, '.tools', 'temporal-cluster', version);

const SERVICES = ['frontend', 'history', 'matching', 'worker'];
const DATABASES = { temporal: 'temporal', temporal_visibility: 'visibility' };

if (process.argv[1] === fileURLToPath(import.meta.url)) await main(process.argv[2], process.argv[3]);

/** @param {string} [postgresUrl] */
async function main(postgresUrl, port = '7233') {
  await buildCluster();
  if (postgresUrl === undefined) return;
  const cluster = await startCluster({ postgresUrl, port: Number(port) });
  // After a restart, the frontend listens for some seconds before it serves.
  while (!(await serves(cluster.address))) await sleep(500);
  console.log(`Temporal ${version} listens on ${cluster.address}. Its logs are in ${cluster.folder}.`);
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  await cluster.stop();
}

export async function buildCluster() {
  if (existsSync(programs)) return;
  console.error(`Building Temporal ${version}…`);
  const { stdout } = await execa('go', ['mod', 'download', '-json', `go.temporal.io/server@v${version}`], {
    cwd: tmpdir(),
  });
  const draft = `${programs}.${process.pid}`;
  mkdirSync(draft, { recursive: true });
  await execa('go', ['build', '-o', draft, './cmd/server', './cmd/tools/sql'], {
    cwd: JSON.parse(stdout).Dir,
    stderr: 'inherit',
  });
  renameSync(draft, programs);
}

/**
 * Each of the `services` has `kill()`, `start()` and `signal()`. The frontend's metrics are at `metricsUrl`.
 * @param {{ postgresUrl: string, port?: number }} options
 */
export async function startCluster({ postgresUrl, port }) {
  const { hostname, port: dbPort, username, password } = new URL(postgresUrl);
  const database = {
    host: hostname,
    port: dbPort || '5432',
    user: decodeURIComponent(username),
    password: decodeURIComponent(password),
  };
  await prepareDatabases(database);

  const folder = mkdtempSync(join(tmpdir(), 'temporal-cluster-'));
  writeFileSync(join(folder, 'dynamic.yaml'), compose.configs.temporal.content);
  const names = SERVICES.flatMap((name) =>
    ['GRPC', 'MEMBERSHIP', 'METRICS'].map((kind) => `${name.toUpperCase()}_${kind}_PORT`),
  );
  /** @type {Record<string, string>} */
  const ports = {
    ...(await freePorts([...names, 'FRONTEND_HTTP_PORT'])),
    ...(port && { FRONTEND_GRPC_PORT: String(port) }),
  };
  // The server reads these as its image does.
  const env = {
    ...compose.services.temporal.environment,
    ...ports,
    POSTGRES_SEEDS: database.host,
    DB_PORT: database.port,
    POSTGRES_USER: database.user,
    POSTGRES_PWD: database.password,
    BIND_ON_IP: '127.0.0.1',
    DYNAMIC_CONFIG_FILE_PATH: join(folder, 'dynamic.yaml'),
  };
  const services = SERVICES.map((name) => serviceOf(name, env, folder));
  const stop = async () => {
    await Promise.all(services.map((service) => service.kill()));
    rmSync(folder, { recursive: true, force: true });
  };
  try {
    // The first to start writes the cluster's own record, which two cannot do at once.
    await services[0]?.start();
    await Promise.all(services.slice(1).map((service) => service.start()));
  } catch (error) {
    await stop();
    throw error;
  }
  const metricsUrl = `http://127.0.0.1:${ports.FRONTEND_METRICS_PORT}/metrics`;
  return { address: `127.0.0.1:${ports.FRONTEND_GRPC_PORT}`, metricsUrl, folder, services, stop };
}

/**
 * As the service `temporal-schema` does. It is safe to repeat.
 * @param {Record<'host' | 'port' | 'user' | 'password', string>} database
 */
async function prepareDatabases({ host, port, user, password }) {
  for (const [name, schema] of Object.entries(DATABASES)) {
    const tool = (/** @type {string[]} */ ...args) =>
      execa(
        join(programs, 'sql'),
        ['--plugin', 'postgres12', '--ep', host, '-p', port, '-u', user, '--db', name, ...args],
        {
          env: { SQL_PASSWORD: password },
        },
      );
    await tool('create');
    await tool('setup-schema', '-v', '0.0');
    await tool('update-schema', '--schema-name', `postgresql/v12/${schema}`);
  }
}

/**
 * @param {string} name
 * @param {Record<string, string>} env
 * @param {string} folder
 */
function serviceOf(name, env, folder) {
  const log = join(folder, `${name}.log`);
  const portOf = (/** @type {string} */ kind) => env[`${name.toUpperCase()}_${kind}_PORT`];
  /** @type {import('execa').ResultPromise | undefined} */
  let child;
  return {
    name,
    async start() {
      child = execa(join(programs, 'server'), ['--allow-no-auth', 'start', '--service', name], {
        env: { ...env, PROMETHEUS_ENDPOINT: `127.0.0.1:${portOf('METRICS')}` },
        extendEnv: false,
        reject: false,
        buffer: false,
        stdout: { file: log, append: true },
        stderr: { file: log, append: true },
      });
      while (!(await accepts(portOf('MEMBERSHIP')))) {
        if (child.exitCode !== null)
          throw new Error(`Temporal's ${name} ended:\n${readFileSync(log, 'utf8').slice(-2000)}`);
        await sleep(100);
      }
    },
    async kill() {
      child?.kill('SIGKILL');
      await child;
    },
    signal: (/** @type {NodeJS.Signals} */ signal) => void child?.kill(signal),
    pid: () => child?.pid,
  };
}

/** @param {string} address */
function serves(address) {
  return Connection.connect({ address }).then(
    (connection) => connection.close().then(() => true),
    () => false,
  );
}

/** @param {string | number | undefined} port */
async function accepts(port) {
  const socket = connect(Number(port), '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/**
 * Temporal stores a membership port in 16 signed bits, and outgoing connections take none of these.
 * @param {string[]} names
 */
async function freePorts(names) {
  /** @type {string[]} */
  const found = [];
  for (let port = 10_000 + Math.floor(Math.random() * 20_000); found.length < names.length; port++)
    if (!(await accepts(port))) found.push(String(port));
  return Object.fromEntries(names.map((name, at) => [name, String(found[at])]));
}
