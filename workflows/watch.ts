import type { RepositoryRef } from '../shared/temporal/contracts.ts';
import { control } from './control.ts';

/** Started by a repository's Schedule. It notices pushes, conflicts and merges, and signals the items concerned. */
export function watch(repository: RepositoryRef): Promise<number> {
  return control.watchRepository(repository);
}
