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
  { env, programFolders, image, systemFiles, startLimitMinutes = 1, paths = usualPaths }: Launched,
  spec: Pick<SandboxSpec, 'onConnection' | 'agents' | 'gatewayPort'>,
  { reopens } = { reopens: false },
): Promise<Omit<Sandbox, 'saveAs' | 'destroy'>> {
  const ourPath = [paths.programs, ...programFolders].join(':');
  // A login shell's /etc/profile often resets the PATH.
  const { port, home } = await prepare(
    link,
    {
      paths,
      ...image,
      port: spec.gatewayPort,
      reopens,
      systemFiles,
      profile: `export PATH="${ourPath}:$PATH"\n`,
    },
    startLimitMinutes,
  );
  const kept = { ...env };
  for (const { homeVariable } of spec.agents) delete kept[homeVariable];
  const baseEnv = { LANG: 'C.UTF-8', ...kept, HOME: home, PATH: `${ourPath}:${env.PATH ?? systemPath}` };
  acceptConnections(link, (connection) => spec.onConnection(connection));
  return {
    paths: { ...paths, home },
    gatewayUrl: `http://127.0.0.1:${port}`,
    run: (step) => runStep(link, baseEnv, { ...step, cwd: step.cwd ?? paths.work }),
    put: (path, content) => putFile(link, path, content),
    get: (path, { maxBytes, offset = 0 }) => getFile(link, path, maxBytes, offset),
    list: (folder, limit) => listFiles(link, folder, limit),
    freeze: async (secrets) => {
      const reply = await link.replyTo(link.open('freeze', {}).end(JSON.stringify(secrets)));
      return (await link.text(reply, 8192)) || undefined;
    },
  };
}

async function prepare(
  link: Link,
  request: Requests['prepare'],
  minutes: number,
): Promise<{ port: number; home: string }> {
  const limit = setTimeout(
    () => link.lose(`its launcher did not answer within ${minutes * 60} seconds`),
    minutes * 60_000,
  );
  try {
    const reply = await link.ask('prepare', request);
    const [port = '', home = request.paths.home] = (await link.text(reply, 8192)).split('\n');
    return { port: link.parse(z.int().min(1).max(65_535), port), home };
  } finally {
    clearTimeout(limit);
  }
}
