import { join } from 'node:path';
import type { Mutant } from '../../../shared/schemas/evidence.ts';
import { JsonFile } from '../../../shared/system/json-file.ts';
import type { Job } from '../../claim/job.ts';

/** Where the judges of a claim find the mutants that survived in a repository. */
export function survivorsFile({ folder }: Job, repository: string): JsonFile<Mutant[]> {
  return new JsonFile(join(folder.transient, 'survivors', `${encodeURIComponent(repository)}.json`));
}
