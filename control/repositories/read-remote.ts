import { Failure } from '../../shared/errors.ts';
import type { RepositoryRow } from '../store/tables.ts';
import { now } from '../store/values.ts';
import type { RemoteState } from '../forges/forge.ts';
import { transact, type Services } from '../services.ts';
import { saveMove } from '../store/moves.ts';

/**
 * Fetches the repository's branches, and stores a new name that it has on its forge. Given `needed`, the result may
 * hold only those branches and the default one.
 */
export async function readRemote(
  services: Services,
  repository: RepositoryRow,
  needed?: string[],
): Promise<RemoteState> {
  const readAt = now();
  const {
    heads,
    defaultBranch: named,
    place,
  } = await services.forges
    .of(repository)
    .branches(repository, needed && [repository.defaultBranch, ...needed]);
  if (place && (place.url !== repository.url || place.forgeId !== repository.forgeId))
    await transact(services, (tx) => saveMove(tx, repository, place));
  const defaultBranch = repository.pinned ? repository.defaultBranch : (named ?? repository.defaultBranch);
  const base = heads.get(defaultBranch);
  if (base === undefined) {
    throw new Failure(
      `${repository.name} no longer has its default branch ${defaultBranch}. Restore it, or run "outerlayer repo add" again.`,
    );
  }
  return { origin: repository, heads, defaultBranch, base, readAt };
}
