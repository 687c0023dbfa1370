import { Refusal } from '../../../shared/errors.ts';
import type { Mirror } from '../../../shared/git/mirror.ts';
import type { Access, AccessKind, ClaimRepository } from '../../../shared/schemas/claims.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import { Redactor } from '../../secrets/redactor.ts';
import { GIT_PREFIX, gitRemotePath, LFS_PATH } from '../addresses.ts';
import type { Exchange, Log, Service } from '../exchange.ts';
import { advertiseFetch, serveFetch } from './fetch.ts';
import { holdThroughOutage } from './hold.ts';
import { serveLfs } from './lfs/serve.ts';
import { LfsUploads } from './lfs/uploads.ts';
import { PushGate } from './push-gate.ts';
import { advertisePush, servePush } from './push.ts';
import { asForbidden, type Remote } from './remote.ts';
import { submoduleRemotes, type SubmoduleRemotes, type SubmoduleSource } from './submodule-remotes.ts';

export interface GitOptions {
  repositories: { repository: ClaimRepository; mirror: Mirror }[];
  submodules?: SubmoduleSource;
  /** False for a check's sandbox. */
  pushes: boolean;
  /** A push that holds one of its secrets is refused. */
  redactor?: Redactor;
  /** Asked for each request. It waits while the control plane is away, and throws a `Refusal` for an ended claim. */
  access(repository: string, kind: AccessKind, signal?: AbortSignal): Promise<Access>;
}

/** A remote's path, and what is asked of it. */
const ACTION = /^(.+)(\/info\/refs|\/git-[a-z]+-pack|\/info\/lfs\/.+)$/;

/** Git's smart HTTP protocol and Git LFS, for the repositories of one claim and their submodules. */
export class GitService implements Service {
  readonly name = `the claim's git remotes under ${GIT_PREFIX}`;
  readonly pushFailures: Failed[] = [];
  readonly gate: PushGate;
  readonly #remotes: Remote[];
  readonly #submoduleAt: SubmoduleRemotes | undefined;
  readonly #log: Log;

  constructor(options: GitOptions, log: Log) {
    this.#remotes = options.repositories.map(({ repository, mirror }) => ({
      name: repository.name,
      repository,
      mirror,
      access: (kind, signal) => options.access(repository.name, kind, signal).catch(asForbidden),
      isCloned: false,
      ownCommits: new Set(),
      uploads: new LfsUploads(mirror),
      redactor: options.redactor ?? new Redactor([]),
      pushFailures: this.pushFailures,
    }));
    const claimed = new Map(this.#remotes.map((remote) => [pathOf(remote), remote.name]));
    this.#submoduleAt = options.submodules && submoduleRemotes(options.submodules, claimed);
    this.gate = new PushGate(options.pushes);
    this.#log = log;
  }

  serves(path: string): boolean {
    return path.startsWith(GIT_PREFIX);
  }

  async handle(exchange: Exchange): Promise<void> {
    const { pathname, search } = exchange.url;
    const [, path = pathname, action = ''] = ACTION.exec(pathname) ?? [];
    const claimed = this.#remotes.find((candidate) => pathOf(candidate) === path);
    if (action === '') throw notServed();
    const remote =
      claimed ?? (await holdThroughOutage(async () => this.#submoduleAt?.(path), exchange.signal, this.#log));
    if (!remote) throw this.#notInClaim();
    const writable = (): Remote => {
      if (claimed) return claimed;
      throw new Refusal(
        403,
        'read_only',
        `A submodule is read-only. Change ${remote.name} in a checkout of its own, and then move the submodule to that commit.`,
      );
    };
    if (action.startsWith(LFS_PATH)) {
      return serveLfs(remote, () => (this.gate.refuseIfClosed(), writable()), exchange);
    }
    switch (`${exchange.request.method} ${action}${search}`) {
      case 'GET /info/refs?service=git-upload-pack':
        return holdThroughOutage(() => advertiseFetch(remote, exchange), exchange.signal, this.#log);
      case 'POST /git-upload-pack':
        return serveFetch(remote, exchange, this.#log);
      case 'GET /info/refs?service=git-receive-pack':
        return advertisePush(writable(), exchange, this.gate, this.#log);
      case 'POST /git-receive-pack':
        return servePush(writable(), exchange, this.gate, this.#log);
      default:
        throw notServed();
    }
  }

  lastPush(repository: string): string | undefined {
    return this.#remotes.find(({ name }) => name === repository)?.pushed;
  }

  /** Call this only when no request is under way any more. */
  async removeUploads(): Promise<void> {
    await Promise.all(this.#remotes.map(({ uploads }) => uploads.remove()));
  }

  #notInClaim(): Refusal {
    return new Refusal(
      403,
      'repository_not_in_claim',
      `That repository is not in this claim. Use ${this.#remotes.map(pathOf).join(', ')}. ` +
        "Another linked repository can be fetched only if the base's .gitmodules names it.",
    );
  }
}

function pathOf({ repository }: Remote): string {
  return gitRemotePath(repository.name);
}

function notServed(): Refusal {
  return new Refusal(403, 'not_served', 'This remote serves only git fetch and git push, over smart HTTP.');
}
