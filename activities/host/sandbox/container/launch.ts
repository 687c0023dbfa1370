import { cpus } from 'node:os';
import { type Duplex, PassThrough, Readable } from 'node:stream';
import { finished } from 'node:stream/promises';
import type Docker from 'dockerode';
import { addComplaint, type Launched } from '../back-end.ts';
import { channels, unframe } from '../frames.ts';
import type { SandboxSpec } from '../sandbox.ts';
import type { Tools } from '../tools.ts';
import { transport } from '../transport.ts';
import { obtainImage, openEngine } from './engine.ts';
import { killContainer, labelsOf, removeContainer } from './remove.ts';

export async function launchContainer(imageName: string, spec: SandboxSpec, tools: Tools): Promise<Launched> {
  const image = await obtainImage(imageName);
  const env = variablesOf(image);
  const engine = openEngine();
  const container = await engine.createContainer({
    name: `outerlayer-${spec.owner}-${spec.name}`.replace(/[^\w.-]/g, '-'),
    Image: image.Id,
    Labels: labelsOf(spec),
    Hostname: 'sandbox',
    // The launcher makes the writable folders as root, and then becomes the image's user.
    User: '0:0',
    WorkingDir: '/',
    Entrypoint: tools.launcherArgv,
    // The image's variables are for steps. Its NODE_OPTIONS or LD_PRELOAD could break the launcher.
    Env: Object.keys(env).map((name) => `${name}=`),
    Healthcheck: { Test: ['NONE'] },
    // The launcher's input ends with our attachment, and the container with it.
    OpenStdin: true,
    StdinOnce: true,
    HostConfig: hostConfig(spec, tools),
  });

  try {
    const socket = await attach(engine, container);
    let complaints = '';
    // The attachment outlives the transport, since its end is the first sign that the container has stopped.
    const [incoming, outgoing] = [new PassThrough(), new PassThrough()];
    outgoing.pipe(socket).pipe(incoming);
    const detached = finished(socket, { writable: false })
      .catch(() => undefined)
      .then(() => void incoming.end());
    const output = stdoutOf(incoming, (data) => (complaints = addComplaint(complaints, data)));
    const stream = transport(Readable.from(output, { objectMode: false }), outgoing);
    await container.start();
    return {
      stream,
      env,
      programFolders: [],
      user: image.Config.User || undefined,
      complaints: () => complaints,
      destroy: async () => {
        socket.unpipe().resume();
        // The engine answers a kill only when it has put the files away, which can take many seconds.
        const stopped =
          spec.trash === undefined
            ? removeContainer(container)
            : Promise.race([killContainer(container), detached]);
        await stopped.finally(() => socket.destroy());
      },
    };
  } catch (error) {
    await removeContainer(container);
    throw error;
  }
}

function hostConfig({ limits }: SandboxSpec, { mounts }: Tools): Docker.HostConfig {
  const memory = limits.memoryMb * 1024 * 1024;
  return {
    NetworkMode: 'none',
    Init: true,
    AutoRemove: true,
    SecurityOpt: ['no-new-privileges'],
    CapDrop: ['MKNOD', 'NET_RAW'],
    Memory: memory,
    MemorySwap: memory,
    // Browsers need more than Docker's 64 MB. What is used counts towards the memory limit.
    ShmSize: memory / 2,
    // Docker refuses a limit above the number of cores.
    NanoCpus: limits.cpus === undefined ? undefined : Math.round(Math.min(limits.cpus, cpus().length) * 1e9),
    PidsLimit: limits.processes,
    LogConfig: { Type: 'none', Config: {} },
    Mounts: mounts.map(({ source, target }) => ({
      Type: 'bind',
      Source: source,
      Target: target,
      ReadOnly: true,
    })),
  };
}

/** `container.attach` also sends its options as a body, which some engines pass on as input. */
function attach(engine: Docker, container: Docker.Container): Promise<Duplex> {
  const request = {
    method: 'POST',
    path: `/containers/${container.id}/attach?`,
    options: { stream: true, stdin: true, stdout: true, stderr: true },
    file: Buffer.alloc(0),
    hijack: true,
    statusCodes: {},
  };
  return new Promise((resolve, reject) => {
    engine.modem.dial(request, (error, socket) => (error ? reject(error) : resolve(socket as Duplex)));
  });
}

export function variablesOf(image: Docker.ImageInspectInfo): Record<string, string> {
  const pairs = (image.Config.Env ?? []).map((line) => line.split('='));
  return Object.fromEntries(pairs.map(([name = '', ...value]) => [name, value.join('=')]));
}

async function* stdoutOf(socket: Duplex, onStderr: (data: Buffer) => void): AsyncGenerator<Buffer> {
  for await (const { channel, data } of unframe(socket)) {
    if (channel === channels.stdout) yield data;
    else onStderr(data);
  }
}
