import { Failure } from '../../shared/errors.ts';
import type { RepositoryRow } from '../store/tables.ts';
import { now } from '../store/values.ts';
import type { Forge, Reading } from './forge.ts';

/** With `needed`, the reading may hold no other branch than those and the default one. */
export async function readForge(
  forge: Forge,
  repository: RepositoryRow,
  needed?: string[],
): Promise<Reading> {
  const readAt = now();
  const { heads, defaultBranch: named } = await forge.branches(
    repository,
    needed && [repository.defaultBranch, ...needed],
  );
  const defaultBranch = repository.pinned ? repository.defaultBranch : (named ?? repository.defaultBranch);
  const base = heads.get(defaultBranch);
  if (base === undefined) {
    throw new Failure(
      `${repository.name} no longer has its default branch ${defaultBranch}. Restore it, or run "outerlayer repo add" again.`,
    );
  }
  return { origin: repository, heads, defaultBranch, base, readAt };
}
