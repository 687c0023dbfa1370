import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import pg from 'pg';
import { findProgram } from '../../shared/system/package-files.ts';
import { freePort } from '../../workers/stack/ports.ts';
import { signalIfAlive } from './processes.ts';
import { hasSystemPackage, isRoot } from './system-programs.ts';

export type TestPostgres = Awaited<ReturnType<typeof startTestPostgres>>;

const DEBIAN_FOLDER = '/usr/lib/postgresql';
const NOBODY = 65_534;

/** For `describe.skipIf(!hasPostgres())`. */
export function hasPostgres(): boolean {
  return hasSystemPackage('postgresql', () => findInitdb() !== undefined);
}

/** A real PostgreSQL of the test's own, on loopback. It stops should the test run be killed. */
export async function startTestPostgres() {
  const programs = dirname(realpathSync(findInitdb()!));
  const folder = mkdtempSync(join(tmpdir(), 'outerlayer-postgres-'));
  // PostgreSQL refuses to run as root.
  const user = isRoot() ? [`--reuid=${NOBODY}`, `--regid=${NOBODY}`, '--clear-groups'] : [];
  if (isRoot()) chownSync(folder, NOBODY, NOBODY);
  const run = (program: string, ...args: string[]) =>
    execa('setpriv', [...user, '--pdeathsig', 'QUIT', join(programs, program), '-D', folder, ...args], {
      cwd: folder,
    });
  await run('initdb', '--username=test', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync');
  const port = await freePort();
  const urlOf = (name: string) => `postgres://test@127.0.0.1:${port}/${name}`;

  async function ask(text: string) {
    const client = new pg.Client(urlOf('postgres'));
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }

  let pid = 0;
  async function start() {
    const child = run('postgres', '-h', '127.0.0.1', '-p', String(port), '-k', '', '-F', '-N', '200');
    pid = child.pid!;
    const ended = child.catch((error: unknown) => error);
    while (!(await ask('select 1').catch(() => false))) {
      if (child.exitCode !== null) throw await ended;
      await sleep(25);
    }
    return () => (child.kill('SIGQUIT'), ended);
  }

  let crash = await start();
  return {
    ask,
    /** The URL of the database of that name, which is made if there is none. */
    async database(name: string = crypto.randomUUID()) {
      const known = await ask(`select from pg_database where datname = '${name}'`);
      if (known.length === 0) await ask(`create database "${name}"`);
      return urlOf(name);
    },
    program: (name: string) => join(programs, name),
    dump: async (url: string) => (await execa(join(programs, 'pg_dump'), [url])).stdout,
    /** Signals the server, and then each process that it has started. */
    signal(name: NodeJS.Signals) {
      process.kill(pid, name);
      const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
      for (const child of children) signalIfAlive(Number(child), name);
    },
    /** Ends every process of the server with no checkpoint. */
    kill: () => crash(),
    start: async () => void (crash = await start()),
    async stop() {
      await crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

function findInitdb() {
  const versions = existsSync(DEBIAN_FOLDER) ? readdirSync(DEBIAN_FOLDER) : [];
  const debian = versions.map((version) => join(DEBIAN_FOLDER, version, 'bin', 'initdb'));
  return findProgram('initdb') ?? debian.findLast((path) => existsSync(path));
}
