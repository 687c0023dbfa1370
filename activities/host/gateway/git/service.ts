import { Refusal } from '../../../../shared/errors.ts';
import type { Mirror } from '../../../../shared/git/mirror.ts';
import type { Access, AccessKind, ClaimRepository } from '../../../../shared/schemas/claims.ts';
import { GIT_PREFIX, gitRemotePath } from '../addresses.ts';
import type { Exchange, Log, Service } from '../exchange.ts';
import { advertiseFetch, serveFetch } from './fetch.ts';
import { PushGate } from './push-gate.ts';
import { advertisePush, servePush } from './push.ts';
import type { Remote } from './remote.ts';

export interface GitOptions {
  repositories: { repository: ClaimRepository; mirror: Mirror }[];
  /** False for a check's sandbox. */
  pushes: boolean;
  /** Asked for each request. It waits while the control plane is away, and throws a `Refusal` for an ended claim. */
  access(repository: string, kind: AccessKind, signal?: AbortSignal): Promise<Access>;
}

/** Git's smart HTTP protocol, for the repositories of one claim. */
export class GitService implements Service {
  readonly name = `the claim's git remotes under ${GIT_PREFIX}`;
  readonly #remotes: Remote[];
  readonly #gate: PushGate;
  readonly #log: Log;

  constructor(options: GitOptions, log: Log) {
    this.#remotes = options.repositories.map(({ repository, mirror }) => ({
      repository,
      mirror,
      access: (kind, signal) => options.access(repository.name, kind, signal).catch(asForbidden),
      isCloned: false,
      ownCommits: new Set(),
    }));
    this.#gate = new PushGate(options.pushes);
    this.#log = log;
  }

  serves(path: string): boolean {
    return path.startsWith(GIT_PREFIX);
  }

  handle(exchange: Exchange): Promise<void> {
    const { pathname, search } = exchange.url;
    const remote = this.#remotes.find((candidate) => pathname.startsWith(`${pathOf(candidate)}/`));
    if (!remote) {
      const paths = this.#remotes.map(pathOf).join(', ');
      throw new Refusal(
        403,
        'repository_not_in_claim',
        `That repository is not in this claim. Use ${paths}.`,
      );
    }
    switch (`${exchange.request.method} ${pathname.slice(pathOf(remote).length)}${search}`) {
      case 'GET /info/refs?service=git-upload-pack':
        return advertiseFetch(remote, exchange);
      case 'POST /git-upload-pack':
        return serveFetch(remote, exchange, this.#log);
      case 'GET /info/refs?service=git-receive-pack':
        return advertisePush(remote, exchange, this.#gate);
      case 'POST /git-receive-pack':
        return servePush(remote, exchange, this.#gate, this.#log);
      default:
        throw new Refusal(
          403,
          'not_served',
          'This remote serves only git fetch and git push, over smart HTTP.',
        );
    }
  }

  closePushes(): Promise<void> {
    return this.#gate.close();
  }

  close(): void {
    this.#gate.abort();
  }
}

function pathOf({ repository }: Remote): string {
  return gitRemotePath(repository.name);
}

/** A 401 would make git ask for a password in place of showing the message. */
function asForbidden(error: unknown): never {
  throw error instanceof Refusal ? new Refusal(403, error.code, error.message) : error;
}
