import { z } from 'zod';
import type { Launched } from '../back-end.ts';
import { paths as usualPaths, type Requests } from '../protocol.ts';
import type { Sandbox, SandboxSpec } from '../sandbox.ts';
import { getFile, listFiles, putFile } from './files.ts';
import { acceptConnections } from './gateway.ts';
import type { Link } from './link.ts';
import { runStep } from './steps.ts';

const systemPath = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';

/** Prepares a sandbox whose launcher has been started, and returns all that runs over its link. */
export async function connect(
  link: Link,
  {
    env,
    programFolders,
    user,
    startLimitMinutes = 1,
    paths = usualPaths,
  }: Pick<Launched, 'paths' | 'env' | 'programFolders' | 'user' | 'startLimitMinutes'>,
  spec: Pick<SandboxSpec, 'onConnection'>,
): Promise<Omit<Sandbox, 'destroy'>> {
  const ourPath = [paths.programs, ...programFolders].join(':');
  const baseEnv = { LANG: 'C.UTF-8', ...env, HOME: paths.home, PATH: `${ourPath}:${env.PATH ?? systemPath}` };
  // A login shell's /etc/profile often resets the PATH.
  const port = await prepare(
    link,
    { paths, user, profile: `export PATH="${ourPath}:$PATH"\n` },
    startLimitMinutes,
  );
  acceptConnections(link, (connection) => spec.onConnection(connection));
  return {
    paths,
    gatewayUrl: `http://127.0.0.1:${port}`,
    run: (step) => runStep(link, baseEnv, { ...step, cwd: step.cwd ?? paths.work }),
    put: (path, content) => putFile(link, path, content),
    get: (path, { maxBytes, offset = 0 }) => getFile(link, path, maxBytes, offset),
    list: (folder, limit) => listFiles(link, folder, limit),
  };
}

async function prepare(link: Link, request: Requests['prepare'], minutes: number): Promise<number> {
  const limit = setTimeout(
    () => link.lose(`its launcher did not answer within ${minutes * 60} seconds`),
    minutes * 60_000,
  );
  try {
    const reply = await link.ask('prepare', request);
    return link.parse(z.int().min(1).max(65_535), await link.text(reply, 5));
  } finally {
    clearTimeout(limit);
  }
}
