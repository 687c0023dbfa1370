import { z } from 'zod';
import type { Launched } from '../back-end.ts';
import { paths } from '../protocol.ts';
import type { Sandbox, SandboxSpec } from '../sandbox.ts';
import { toolsPath } from '../tools.ts';
import { getFile, listFiles, putFile } from './files.ts';
import { acceptConnections } from './gateway.ts';
import type { Link } from './link.ts';
import { runStep } from './steps.ts';

const systemPath = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const startLimitMs = 60_000;

/** Prepares a sandbox whose launcher has been started, and returns all that runs over its link. */
export async function connect(
  link: Link,
  { env, programFolders, user }: Pick<Launched, 'env' | 'programFolders' | 'user'>,
  spec: Pick<SandboxSpec, 'onConnection'>,
): Promise<Omit<Sandbox, 'destroy'>> {
  const ourPath = [toolsPath('bin'), ...programFolders].join(':');
  const baseEnv = { LANG: 'C.UTF-8', ...env, HOME: paths.home, PATH: `${ourPath}:${env.PATH ?? systemPath}` };
  // A login shell's /etc/profile often resets the PATH.
  const port = await prepare(link, user, `export PATH="${ourPath}:$PATH"\n`);
  acceptConnections(link, (connection) => spec.onConnection(connection));
  return {
    paths,
    gatewayUrl: `http://127.0.0.1:${port}`,
    run: (step) => runStep(link, baseEnv, step),
    put: (path, content) => putFile(link, path, content),
    get: (path, { maxBytes, offset = 0 }) => getFile(link, path, maxBytes, offset),
    list: (folder, limit) => listFiles(link, folder, limit),
  };
}

async function prepare(link: Link, user: string | undefined, profile: string): Promise<number> {
  const limit = setTimeout(() => link.lose('its launcher did not answer within a minute'), startLimitMs);
  try {
    const reply = await link.ask('prepare', { user, profile });
    return link.parse(z.int().min(1).max(65_535), await link.text(reply, 5));
  } finally {
    clearTimeout(limit);
  }
}
