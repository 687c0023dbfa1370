import { Refusal } from '../../../shared/errors.ts';
import type { Setting } from '../../../shared/git/environment.ts';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { BRANCH_PREFIX, findRef } from '../../../shared/git/refs.ts';
import type { Access, AccessKind, ClaimRepository } from '../../../shared/schemas/claims.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import type { Redactor } from '../../secrets/redactor.ts';
import type { LfsUploads } from './lfs/uploads.ts';

/** A repository that one sandbox can fetch from. */
export interface ReadableRemote {
  name: string;
  /** Absent for a submodule's remote. */
  repository?: ClaimRepository;
  mirror: Mirror;
  access(kind: AccessKind, signal: AbortSignal): Promise<Access>;
  /** False until the sandbox has begun its first clone. */
  isCloned: boolean;
}

/** One repository of the claim, as one sandbox sees it. */
export interface Remote extends ReadableRemote {
  repository: ClaimRepository;
  uploads: LfsUploads;
  /** The commits that this gateway brought to the claim's branch. */
  ownCommits: Set<string>;
  /** The last of them. */
  pushed?: string;
  /** Knows the secrets that no push may hold. */
  redactor: Redactor;
  /** Why pushes failed, oldest first. A push's most exact cause comes before its others. */
  pushFailures: Failed[];
}

export function claimRef({ branch }: ClaimRepository): string {
  return BRANCH_PREFIX + branch;
}

/** The revisions of a mirror whose history the origin has already. */
export function knownCommits({ base, start }: ClaimRepository): string[] {
  return [base, start, '--branches'];
}

/** The refs that a build needs of a repository with very many. */
export function essentialRefs(repository: ClaimRepository): string[] {
  return [BRANCH_PREFIX + repository.defaultBranch, claimRef(repository)];
}

/** The settings under which `receive-pack` or `upload-pack` shows only the `essentialRefs`. */
export function onlyEssentialRefs(server: 'receive' | 'uploadpack', repository: ClaimRepository): Setting[] {
  return ['refs', ...essentialRefs(repository).map((name) => `!${name}`)].map((rule) => [
    `${server}.hideRefs`,
    rule,
  ]);
}

/** Where the claim's branch was at the mirror's last fetch. */
export async function branchHead({
  repository,
  mirror,
}: Pick<Remote, 'repository' | 'mirror'>): Promise<string | undefined> {
  return findRef(await mirror.refs(), claimRef(repository));
}

/** A 401 would make git ask for a password in place of showing the message. */
export function asForbidden(error: unknown): never {
  throw error instanceof Refusal ? new Refusal(403, error.code, error.message) : error;
}
