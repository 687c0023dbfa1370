import { join } from 'node:path';
import { UsageError } from '../../../shared/errors.ts';
import { Mirror } from '../../../shared/git/mirror.ts';
import { proxyVariables } from '../../../shared/network/proxy-variables.ts';
import type { Access, AccessKind, ClaimRepository, Order } from '../../../shared/schemas/claims.ts';
import type { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { claimImage } from '../environment/image-source.ts';
import { createGateway, type Gateway, type GatewayOptions } from '../gateway/gateway.ts';
import { AllowedHosts } from '../gateway/proxy/allowed-hosts.ts';
import { removeContainers } from '../sandbox/container/remove.ts';
import { chooseEnvironment, startSandbox } from '../sandbox/index.ts';
import { emptyTrash } from '../sandbox/remove-folder.ts';
import { mountsInputs, type Environment, type Sandbox, type SandboxSpec } from '../sandbox/sandbox.ts';
import type { Job } from './job.ts';
import { secretVariables, withVariables } from './room-variables.ts';
import { Seed, seedsInput } from './seed.ts';

export interface Source {
  repository: ClaimRepository;
  mirror: Mirror;
  /** Of the claim's base, where sandboxes can see one. */
  seed?: Seed | undefined;
}

/** A sandbox with its gateway. */
export interface Room {
  sandbox: Sandbox;
  gateway: Gateway;
  close(): Promise<void>;
}

export interface RoomSpec {
  /** The build and the checks get `allowHosts` and `env`. The build alone gets `secrets`. */
  purpose: 'build' | 'checks' | 'judge';
  serves: Omit<GatewayOptions, 'log' | 'proxy'>;
  inputs: SandboxSpec['inputs'];
}

/** Where one claim is built: its order, its settings, its mirrors, and each sandbox that it has opened. */
export class Site {
  readonly job: Job;
  readonly order: Order;
  readonly settings: RunnerSettings;
  readonly environment: Environment;
  /** The primary comes first. */
  readonly sources: Source[];
  readonly #hosts: AllowedHosts;
  readonly #rooms: Promise<Room>[] = [];

  private constructor(
    job: Job,
    order: Order,
    settings: RunnerSettings,
    environment: Environment,
    sources: Source[],
  ) {
    this.job = job;
    this.order = order;
    this.settings = settings;
    this.environment = environment;
    this.sources = sources;
    this.#hosts = new AllowedHosts(settings.allowHosts);
  }

  static async open(job: Job): Promise<Site> {
    const order = await job.api.call('GET /v1/claims/:claim', { params: job.params, signal: job.stopping });
    if (Object.keys(order.overrides).length > 0 && !job.spec.honoursOverrides) {
      throw new UsageError(
        'This runner takes no flags from `outerlayer run`, since it lives in another home.',
      );
    }
    const allowHosts = [...job.spec.settings.allowHosts, ...(order.overrides.allowHosts ?? [])];
    const settings = { ...job.spec.settings, ...order.overrides, allowHosts };
    const opening = Promise.all(
      order.repositories.map(async (repository) => ({
        repository,
        mirror: await Mirror.open(job.runnerFolder.mirror(order.factory, repository.name)),
      })),
    );
    const [environment, opened] = await Promise.all([
      chooseEnvironment(settings, claimImage(job, order, settings, opening)),
      opening,
    ]);
    job.folder.environment.write(environment);
    const sources = opened.map(({ repository, mirror }) => {
      const folder = join(job.folder.seeds, repository.name);
      const seed = mountsInputs(environment) ? new Seed(mirror, repository.base, folder) : undefined;
      return { repository, mirror, seed };
    });
    return new Site(job, order, settings, environment, sources);
  }

  /** Makes sure that the mirror has these commits. It asks for access even so, since that is the grant. */
  async fetch({ repository, mirror }: Source, commits: string[]): Promise<void> {
    const [access, present] = await Promise.all([
      this.#access(repository.name, 'read', this.job.stopping),
      mirror.hasCommits(commits),
    ]);
    if (!present) await mirror.fetch(access);
  }

  /** What a gateway needs to serve the claim's repositories. */
  gitRemote(mode: 'fetch' | 'fetch and push'): GatewayOptions['git'] {
    return {
      repositories: this.sources,
      pushes: mode === 'fetch and push',
      access: (repository, kind, signal) => this.#access(repository, kind, signal),
    };
  }

  openRoom(spec: RoomSpec): Promise<Room> {
    this.job.stopping.throwIfAborted();
    const room = this.#startRoom(`${spec.purpose}-${this.#rooms.length + 1}`, spec);
    this.#rooms.push(room);
    return room;
  }

  /** Returns whether each is known to have stopped. */
  async closeRooms(): Promise<boolean> {
    const closings = await Promise.allSettled(this.#rooms.map(async (room) => (await room).close()));
    if (this.job.fullDisk()) await this.#freeDisk();
    return closings.every(({ status }) => status === 'fulfilled');
  }

  async #freeDisk(): Promise<void> {
    const { runnerFolder, spec } = this.job;
    await emptyTrash(runnerFolder.subfolder('trash'));
    if (this.environment.isolation === 'builtin:container')
      await removeContainers({ owner: spec.owner, claim: spec.ref.claim });
  }

  async #startRoom(name: string, { purpose, serves, inputs }: RoomSpec): Promise<Room> {
    const { spec, folder, logs } = this.job;
    const secrets = purpose === 'build' ? secretVariables(this.job) : {};
    const proxy =
      purpose === 'judge' ? undefined : { hosts: this.#hosts, ownUrl: (): string => sandbox.gatewayUrl };
    const seeds = purpose !== 'judge' && mountsInputs(this.environment) ? [seedsInput(folder.seeds)] : [];
    const gateway = createGateway({ ...serves, proxy, log: (line) => logs.note(line) });
    const sandbox = await startSandbox(this.environment, {
      name: `${spec.ref.claim}-${name}`,
      owner: spec.owner,
      claim: spec.ref.claim,
      folder: join(folder.sandboxes, name),
      cache: this.job.runnerFolder.subfolder('drives'),
      trash: this.job.runnerFolder.subfolder('trash'),
      limits: this.settings.limits,
      inputs: [...inputs, ...seeds],
      onConnection: (connection) => gateway.accept(connection),
    });
    const variables = {
      // Under hooks a build has the host's own network, which the proxy would take away.
      ...(this.environment.isolation !== 'hooks' && proxyVariables(sandbox.gatewayUrl, this.#hosts.rules)),
      ...this.settings.env,
      ...secrets,
    };
    return {
      sandbox: proxy ? withVariables(sandbox, variables) : sandbox,
      gateway,
      close: async () => {
        await sandbox.destroy();
        await gateway.close();
      },
    };
  }

  #access(repository: string, kind: AccessKind, signal?: AbortSignal): Promise<Access> {
    const { api, params } = this.job;
    return api.call('POST /v1/claims/:claim/access', { params, body: { repository, kind }, signal });
  }
}
