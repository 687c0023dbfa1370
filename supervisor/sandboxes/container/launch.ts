import { PassThrough, Readable, type Duplex } from 'node:stream';
import { finished } from 'node:stream/promises';
import type Docker from 'dockerode';
import { Failure } from '../../../shared/errors.ts';
import { attach } from '../../docker/attach.ts';
import { hasStatus, obtainImage, openEngine } from '../../docker/engine.ts';
import {
  containerNameOf,
  killContainer,
  labelsOf,
  removeContainer,
  stopContainer,
} from '../../docker/remove.ts';
import { appendErrorOutput, type Launched } from '../back-end.ts';
import { chosenLimits } from '../chosen-limits.ts';
import { channels, unframe } from '../frames.ts';
import { HOSTS_FILE } from '../hosts-file.ts';
import { imageUse, variablesOf } from '../image-use.ts';
import type { Environment, ImageSettings, SandboxSpec } from '../sandbox.ts';
import { prepareTools, type Tools } from '../tools.ts';
import { transport } from '../transport.ts';
import { confinement } from './confinement.ts';
import { ServiceGroup } from './service-group.ts';
import { commit, imageOf } from './snapshots.ts';
import { unheldLimits } from './unheld-limits.ts';

/** Podman can copy these from its own environment into a container, unless they are set. */
const PROXY_VARIABLES = ['http_proxy', 'https_proxy', 'ftp_proxy'].flatMap((name) => [
  name,
  name.toUpperCase(),
]);

/** What Docker leaves empty in a container whose network it does not manage. */
const NETWORK_FILES = {
  '/etc/hosts': `${HOSTS_FILE}::1 ip6-localhost ip6-loopback\n`,
  '/etc/resolv.conf': 'nameserver 127.0.0.1\n',
};

/** Holds the id of the image below a reopenable container and its snapshot, since a tag can move. */
const IMAGE_LABEL = 'outerlayer.sandbox-image';

export async function launchContainer(
  settings: Environment & ImageSettings,
  spec: SandboxSpec,
): Promise<Launched> {
  const tools = await prepareTools(settings, spec);
  const image = await obtainImage(settings.image);
  const wanted = spec.services ? settings.services : undefined;
  const env = variablesOf(image);
  const container = await openEngine().createContainer({
    name: containerNameOf(spec),
    Image: spec.snapshot ? imageOf(spec.snapshot) : image.Id,
    Labels: { ...labelsOf(spec), ...(spec.reopenable && { [IMAGE_LABEL]: image.Id }) },
    Hostname: 'sandbox',
    // The launcher makes the writable folders as root, and then becomes the image's user.
    User: '0:0',
    WorkingDir: '/',
    Entrypoint: tools.launcherArgv,
    // The image's variables are for steps. Its NODE_OPTIONS or LD_PRELOAD could break the launcher.
    Env: [...new Set([...Object.keys(env), ...PROXY_VARIABLES])].map((name) => `${name}=`),
    Healthcheck: { Test: ['NONE'] },
    // The launcher's input ends with our attachment, and the container with it.
    OpenStdin: true,
    StdinOnce: true,
    // Podman would give the launcher ten seconds before it removes a running container.
    StopTimeout: 0,
    // Managing even a bare loopback takes half of Docker's start. Only services need that, to share the host names.
    NetworkDisabled: !wanted,
    HostConfig: hostConfig(spec, tools, wanted?.names),
  });

  try {
    const { socket, detached, ...launched } = await attachLauncher(container, image, settings, spec);
    await container.start();
    const services = wanted && new ServiceGroup(wanted, container.id, spec);
    const stop = (): Promise<void> => {
      // An attachment that broke earlier says nothing of the container.
      if (spec.trash === undefined || !socket.readable) return removeContainer(container);
      // The engine answers only when it has put the files away, which can take many seconds. It goes on without us.
      return Promise.race([(spec.reopenable ? removeContainer : killContainer)(container), detached]);
    };
    return {
      ...launched,
      services,
      systemFiles: wanted ? undefined : NETWORK_FILES,
      destroy: async () => {
        socket.unpipe().resume();
        // Podman keeps a container for good when it stops while another shares its network.
        await Promise.resolve(services?.remove()).finally(() => stop().finally(() => socket.destroy()));
      },
    };
  } catch (error) {
    await removeContainer(container);
    throw error;
  }
}

/** Starts the same container again, with the mounts that it had. */
export async function relaunchContainer(
  settings: Environment & ImageSettings,
  spec: SandboxSpec,
): Promise<Launched | undefined> {
  const engine = openEngine();
  const container = engine.getContainer(containerNameOf(spec));
  const found = await container.inspect().catch((error: unknown) => {
    if (!hasStatus(error, 404)) throw error;
  });
  const imageId = found?.Config.Labels[IMAGE_LABEL];
  if (imageId === undefined) return undefined;
  await stopContainer(container);
  // The runner may have been upgraded since, and the launcher must be of its version.
  await prepareTools(settings, spec);
  const image = await engine.getImage(imageId).inspect();
  // Podman can refuse or drop an attachment to a container that has just stopped, so the start comes first.
  await container.start();
  const { socket, ...launched } = await attachLauncher(container, image, settings, spec).catch(
    async (error: unknown) => {
      await stopContainer(container);
      throw error;
    },
  );
  return {
    ...launched,
    destroy: () => {
      socket.destroy();
      return stopContainer(container);
    },
  };
}

async function attachLauncher(
  container: Docker.Container,
  image: Docker.ImageInspectInfo,
  settings: ImageSettings,
  spec: SandboxSpec,
): Promise<Omit<Launched, 'destroy'> & { socket: Duplex; detached: Promise<void> }> {
  const socket = await attach(openEngine(), container);
  let errorOutput = '';
  // The attachment outlives the transport, since its end is the first sign that the container has stopped.
  const [incoming, outgoing] = [new PassThrough(), new PassThrough()];
  outgoing.pipe(socket).pipe(incoming);
  const detached = finished(socket, { writable: false })
    .catch(() => undefined)
    .then(() => void incoming.end());
  const output = stdoutOf(incoming, (data) => (errorOutput = appendErrorOutput(errorOutput, data)));
  const stream = transport(Readable.from(output, { objectMode: false }), outgoing);
  return {
    socket,
    detached,
    stream,
    env: variablesOf(image),
    programFolders: [],
    image: imageUse(settings, image, spec),
    errorOutput: () => errorOutput,
    holdLimits: async (run) => {
      const unheld = await unheldLimits({ run }, spec.limits, chosenLimits(spec.limits));
      if (unheld !== undefined) throw new Failure(unheld);
      return run;
    },
    save: (snapshot) => commit(container, image, snapshot),
  };
}

function hostConfig(
  { limits, reopenable }: SandboxSpec,
  { mounts }: Tools,
  names: string[] = [],
): Docker.HostConfig {
  const confined = confinement(limits);
  return {
    ...confined,
    NetworkMode: 'none',
    ExtraHosts: names.map((name) => `${name}:127.0.0.1`),
    // Unless something else is mounted here, Podman puts the host's subscription here, as on RHEL.
    Tmpfs: { '/run/secrets': '' },
    Init: true,
    AutoRemove: !reopenable,
    // Under an SELinux label it could not read the mounts, and to relabel them would change the host's own Node.
    SecurityOpt: [...(confined.SecurityOpt as string[]), 'label=disable'],
    Mounts: mounts.map(({ source, target }) => ({
      Type: 'bind',
      Source: source,
      Target: target,
      ReadOnly: true,
    })),
  };
}

async function* stdoutOf(socket: Duplex, onStderr: (data: Buffer) => void): AsyncGenerator<Buffer> {
  for await (const { channel, data } of unframe(socket)) {
    if (channel === channels.stdout) yield data;
    else onStderr(data);
  }
}
