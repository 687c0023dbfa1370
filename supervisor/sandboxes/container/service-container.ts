import type { Writable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import type Docker from 'dockerode';
import type { Healthcheck } from '../../../shared/recipe/service.ts';
import { unframe } from '../frames.ts';
import type { SandboxSpec, Service } from '../sandbox.ts';
import { attach } from '../../docker/attach.ts';
import { confinement } from './confinement.ts';
import { obtainImage, openEngine } from '../../docker/engine.ts';
import { labelsOf, removeContainer } from '../../docker/remove.ts';

const TAIL_LENGTH = 400;
const MAX_LINE_LENGTH = 16_384;

export interface ServiceContext {
  spec: SandboxSpec;
  /** The container whose network the service shares. */
  sandboxId: string;
  /** What the names of shared volumes start with. */
  volumePrefix: string;
  log: Writable | undefined;
}

/** One service's container. It has no network but the sandbox's loopback, and no file of the host. */
export class ServiceContainer {
  readonly service: Service;
  /** The TCP ports that the Compose file and the image declare. */
  readonly ports: number[];
  readonly healthcheck: Required<{ [Key in keyof Healthcheck]: NonNullable<Healthcheck[Key]> }>;
  /** Undefined while it runs. */
  exitStatus: number | undefined;
  /** The end of what it printed, and of what its last healthcheck did. */
  readonly tails = { output: '', healthcheck: '' };
  readonly #container: Docker.Container;
  readonly #log: Writable | undefined;
  #isRemoved = false;

  private constructor(
    service: Service,
    { Config: image }: Docker.ImageInspectInfo,
    container: Docker.Container,
    log: Writable | undefined,
  ) {
    this.service = service;
    this.#container = container;
    this.#log = log;
    const exposed = Object.keys(image.ExposedPorts ?? {}).filter((port) => port.endsWith('/tcp'));
    this.ports = [...new Set([...service.ports, ...exposed.map((port) => parseInt(port))])];
    const own = (image as { Healthcheck?: Docker.HealthConfig }).Healthcheck;
    const given = service.healthcheck;
    // An image counts in nanoseconds, and has 0 for Docker's default.
    this.healthcheck = {
      test: given.test ?? own?.Test ?? ['NONE'],
      intervalMs: given.intervalMs || (own?.Interval ?? 0) / 1e6 || 30_000,
      timeoutMs: given.timeoutMs || (own?.Timeout ?? 0) / 1e6 || 30_000,
      startPeriodMs: given.startPeriodMs ?? (own?.StartPeriod ?? 0) / 1e6,
      retries: given.retries || own?.Retries || 3,
    };
  }

  static async create(service: Service, context: ServiceContext): Promise<ServiceContainer> {
    const image = await obtainImage(service.image);
    const labels = labelsOf(context.spec);
    const shared = service.volumes.filter(({ name }) => name !== undefined);
    const own = service.volumes.filter(({ name }) => name === undefined);
    const container = await openEngine().createContainer({
      Image: image.Id,
      Labels: { ...labels, 'outerlayer.service': service.name },
      // The engine takes one empty word for "no entrypoint".
      Entrypoint: service.entrypoint?.length === 0 ? [''] : service.entrypoint,
      Cmd: service.command,
      User: service.user,
      WorkingDir: service.workingDir,
      Env: Object.entries(service.env).map(([name, value]) => `${name}=${value}`),
      Volumes: Object.fromEntries(own.map(({ target }) => [target, {}])),
      // The engine would wait a whole interval before its first check, and go on checking through the build.
      Healthcheck: { Test: ['NONE'] },
      // A service that runs a bare shell lives only while its input is open.
      OpenStdin: true,
      HostConfig: {
        ...confinement(context.spec.limits),
        NetworkMode: `container:${context.sandboxId}`,
        Tmpfs: Object.fromEntries(service.tmpfs.map((target) => [target, ''])),
        Mounts: shared.map(({ name, target }) => ({
          Type: 'volume',
          Source: `${context.volumePrefix}${name}`,
          Target: target,
          VolumeOptions: { NoCopy: false, Labels: labels, DriverConfig: { Name: 'local', Options: {} } },
        })),
      },
    });
    return new ServiceContainer(service, image, container, context.log);
  }

  /** Starts the container. It can be called again once the service has exited. */
  async start(): Promise<void> {
    const output = await attach(openEngine(), this.#container);
    const printed = this.#print(output);
    this.exitStatus = undefined;
    await this.#container.start().catch((error: unknown) => {
      output.destroy();
      throw error;
    });
    void Promise.all([this.#container.wait() as Promise<{ StatusCode: number }>, printed]).then(
      ([{ StatusCode }]) => {
        this.exitStatus = StatusCode;
        if (!this.#isRemoved) this.note(`exited with status ${StatusCode}`);
      },
      () => (this.exitStatus = -1),
    );
  }

  /** Runs its healthcheck once. */
  async isHealthy(stopping: AbortSignal): Promise<boolean> {
    const [form, ...words] = this.healthcheck.test;
    const abortSignal = AbortSignal.any([
      stopping,
      AbortSignal.timeout(Math.ceil(this.healthcheck.timeoutMs)),
    ]);
    const Cmd = form === 'CMD-SHELL' ? ['/bin/sh', '-c', ...words] : words;
    try {
      const check = await this.#container.exec({ Cmd, AttachStdout: true, AttachStderr: true });
      const output = await check.start({ abortSignal });
      this.tails.healthcheck = '';
      for await (const { data } of unframe(output))
        this.tails.healthcheck = (this.tails.healthcheck + data.toString()).slice(-TAIL_LENGTH);
      return (await check.inspect()).ExitCode === 0;
    } catch {
      // It took too long, or the service has just exited.
      return false;
    }
  }

  note(line: string): void {
    this.#write(`--- The service ${this.service.name} ${line}\n`);
  }

  remove(): Promise<void> {
    this.#isRemoved = true;
    return removeContainer(this.#container);
  }

  async #print(output: AsyncIterable<Buffer>): Promise<void> {
    const decoder = new StringDecoder();
    const write = (line: string): void => this.#write(`${this.service.name} | ${line}\n`);
    let rest = '';
    try {
      for await (const { data } of unframe(output)) {
        const text = decoder.write(data);
        this.tails.output = (this.tails.output + text).slice(-TAIL_LENGTH);
        const lines = (rest + text).split('\n');
        rest = (lines.at(-1)?.length ?? 0) > MAX_LINE_LENGTH ? '' : (lines.pop() ?? '');
        lines.forEach(write);
      }
    } catch {
      // The attachment breaks when the container is removed.
    }
    if (rest) write(rest);
  }

  #write(text: string): void {
    if (this.#log?.writable) this.#log.write(text);
  }
}
