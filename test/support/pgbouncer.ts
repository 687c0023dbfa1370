import { chmodSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { freePort } from '../../workers/stack/ports.ts';
import { findSystemProgram, hasSystemProgram, isRoot } from './system-programs.ts';

export const hasPgBouncer = () => hasSystemProgram('pgbouncer', 'pgbouncer');

/** A real PgBouncer on loopback, in front of this database until the test ends. Returns the URL to use in its place. */
export async function startPgBouncer(databaseUrl: string, mode: 'session' | 'transaction') {
  const url = new URL(databaseUrl);
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), 'outerlayer-pgbouncer-'));
  chmodSync(folder, 0o755);
  // Taking the servers in turn finds out a client that counts on getting the same one again.
  const settings = `[databases]
* = host=${url.hostname} port=${url.port} user=${url.username}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = ${mode}
server_round_robin = 1
server_login_retry = 1
`;
  writeFileSync(join(folder, 'pgbouncer.ini'), settings);
  // PgBouncer refuses to run as root.
  const user = isRoot() ? ['--reuid=65534', '--regid=65534', '--clear-groups'] : [];
  const command = [findSystemProgram('pgbouncer')!, 'pgbouncer.ini'];
  const server = execa('setpriv', [...user, '--pdeathsig', 'KILL', ...command], {
    cwd: folder,
    reject: false,
  });
  let log = '';
  server.stderr.on('data', (text) => (log += text));
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await server;
    rmSync(folder, { recursive: true });
  });
  await expect.poll(() => log).toContain('process up');
  url.port = String(port);
  return url.href;
}
