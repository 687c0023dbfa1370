import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, pipeline, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { messageOf, UsageError } from '../../../shared/errors.ts';
import { findHostNode } from '../../../shared/system/host-node.ts';
import { attach } from '../../../supervisor/docker/attach.ts';
import { engineInfo, findImage, openEngine } from '../../../supervisor/docker/engine.ts';
import { removeContainer } from '../../../supervisor/docker/remove.ts';
import { isWithin } from '../../../supervisor/is-within.ts';
import { BACK_ENDS, DEFAULTS } from '../../../supervisor/sandboxes/registry.ts';
import { variablesIn, withLifeline } from '../launch.ts';
import { relayCommand, type PrivateLaunch } from './front.ts';

/** It has no file. The container runs the host's own programs, so nothing is pulled. */
const IMAGE = 'outerlayer-empty';
const SYSTEM = ['/bin', '/lib', '/lib64', '/usr'];

/** For a host that denies user namespaces. Throws a `UsageError` if it has no container engine either. */
export async function containerLaunch(): Promise<PrivateLaunch> {
  try {
    await BACK_ENDS[DEFAULTS.preferred].checkHost({});
  } catch {
    const denial = await BACK_ENDS[DEFAULTS.fallback].checkHost({}).then(() => '', messageOf);
    throw new UsageError(
      `To keep this machine's other accounts out of Temporal, the stack needs Linux with bubblewrap or a container engine. If you trust them all, set control.trustLocalAccounts to true. ${denial}`,
    );
  }
  const emptyArchive = Readable.from([Buffer.alloc(1024)]);
  if (!(await findImage(IMAGE))) await text(await openEngine().importImage(emptyArchive, { repo: IMAGE }));
  return launchInContainer;
}

const launchInContainer: PrivateLaunch = async (command, options, log) => {
  const { folder } = options;
  const engine = openEngine();
  const relay = relayCommand(options);
  const isRootless = (await engineInfo()).SecurityOptions?.includes('name=rootless');
  const libraries = (await findHostNode()).libraries.map(({ path }) => path);
  const programs = [...relay, ...libraries, ...command.slice(0, command.indexOf('server'))].filter(
    (path) => path.startsWith('/') && !SYSTEM.some((system) => isWithin(path, system)),
  );
  // The home's path can be too long for a socket.
  const sockets = await mkdtemp(join(tmpdir(), 'outerlayer-temporal-'));
  const container = await engine.createContainer({
    Image: IMAGE,
    Entrypoint: withLifeline([...relay, sockets], command),
    User: isRootless ? '0:0' : `${process.getuid?.()}:${process.getgid?.()}`,
    WorkingDir: folder,
    Env: Object.entries(variablesIn(folder)).map((entry) => entry.join('=')),
    OpenStdin: true,
    StdinOnce: true,
    HostConfig: {
      NetworkMode: 'none',
      UsernsMode: 'host',
      Init: true,
      AutoRemove: true,
      SecurityOpt: ['no-new-privileges', 'label=disable'],
      LogConfig: { Type: 'none', Config: {} },
      Mounts: [...SYSTEM.filter(existsSync), ...programs, folder, sockets].map((path) => ({
        Type: 'bind',
        Source: path,
        Target: path,
        ReadOnly: path !== folder && path !== sockets,
      })),
    },
  });
  const stop = async (): Promise<void> => {
    await removeContainer(container).catch((error: unknown) => log.write(`${messageOf(error)}\n`));
    await rm(sockets, { recursive: true, force: true });
  };
  try {
    const attached = await attach(engine, container);
    const output = new PassThrough().on('data', (data: Buffer) => log.write(data));
    engine.modem.demuxStream(attached, output, output);
    const exited = once(attached, 'close').catch(() => undefined);
    await container.start();
    return {
      exited,
      stop,
      forward: (socket, service) => pipeline(socket, connect(join(sockets, service)), socket, () => {}),
    };
  } catch (error) {
    await stop();
    throw error;
  }
};
