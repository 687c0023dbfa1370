import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { findProgram } from '../../shared/system/package-files.ts';
import { hasCondaProgram } from './conda-programs.ts';
import { temporaryFolder } from './git.ts';

export const hasGitea = () => hasCondaProgram('gitea', 'gitea');

/** A Gitea on loopback until the test ends. The first push to one of its user's repositories makes it, private. */
export async function startGitea() {
  const folder = temporaryFolder();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const [user, password] = ['acme', 'a-test-password'];
  const settings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = ${url}/
DISABLE_SSH = true
LFS_START_SERVER = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[repository]
ENABLE_PUSH_CREATE_USER = true
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
`;
  writeFileSync(join(folder, 'app.ini'), settings);
  const gitea = (...args: string[]) =>
    execa(findProgram('gitea')!, ['--work-path', folder, '--config', join(folder, 'app.ini'), ...args], {
      env: { PATH: process.env.PATH, HOME: folder },
      extendEnv: false,
    });
  await gitea('migrate');
  const account = ['--username', user, '--password', password, '--email', 'acme@example.com'];
  await gitea('admin', 'user', 'create', ...account, '--must-change-password=false');
  const server = gitea('web');
  const ended = server.catch(() => {});
  onTestFinished(async () => {
    server.kill('SIGKILL');
    await ended;
  });
  await expect.poll(() => fetch(`${url}/api/healthz`).then(({ ok }) => ok)).toBe(true);
  return { url, user, password };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}
