import type { Mirror } from '../../../../shared/git/mirror.ts';
import { BRANCH_PREFIX, localRefs } from '../../../../shared/git/refs.ts';
import type { Access, AccessKind, ClaimRepository } from '../../../../shared/schemas/claims.ts';

/** One repository of the claim, as one sandbox sees it. */
export interface Remote {
  repository: ClaimRepository;
  mirror: Mirror;
  access(kind: AccessKind, signal: AbortSignal): Promise<Access>;
  /** False until the sandbox has begun its first clone. */
  isCloned: boolean;
  /** The commits that this gateway brought to the claim's branch. */
  ownCommits: Set<string>;
}

export function claimRef({ branch }: ClaimRepository): string {
  return BRANCH_PREFIX + branch;
}

/** Where the claim's branch was at the mirror's last fetch. */
export async function branchHead({ repository, mirror }: Remote): Promise<string | undefined> {
  return (await localRefs(mirror.folder)).get(claimRef(repository));
}
