import { join } from 'node:path';
import { UsageError } from '../../../shared/errors.ts';
import { Mirror } from '../../../shared/git/mirror.ts';
import type { Access, AccessKind, ClaimRepository, Order } from '../../../shared/schemas/claims.ts';
import type { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { claimImage } from '../environment/image-source.ts';
import type { GatewayOptions } from '../gateway/gateway.ts';
import { chooseEnvironment } from '../sandbox/index.ts';
import { mountsInputs, type Environment } from '../sandbox/sandbox.ts';
import type { Job } from './job.ts';
import { Rooms } from './rooms.ts';
import { Seed } from './seed.ts';

export interface Source {
  repository: ClaimRepository;
  mirror: Mirror;
  /** Of the claim's base, where sandboxes can see one. */
  seed?: Seed | undefined;
}

/** Where one claim is built: its order, its settings, its mirrors, and each sandbox that it has opened. */
export class Site {
  readonly job: Job;
  readonly order: Order;
  readonly settings: RunnerSettings;
  readonly environment: Environment;
  /** The primary comes first. */
  readonly sources: Source[];
  readonly rooms: Rooms;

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
    this.rooms = new Rooms(job, settings, environment);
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

  #access(repository: string, kind: AccessKind, signal?: AbortSignal): Promise<Access> {
    const { api, params } = this.job;
    return api.call('POST /v1/claims/:claim/access', { params, body: { repository, kind }, signal });
  }
}
