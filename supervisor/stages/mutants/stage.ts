import { SUCCEEDED } from '../../../shared/claims/failed.ts';
import { MUTANTS_ROW } from '../../../shared/evidence/mutants.ts';
import { qualified } from '../../../shared/qualified-name.ts';
import { titleOf } from '../../../shared/stages.ts';
import type { HostStage } from '../stage.ts';
import { comparisonOf, Suite } from '../tests/comparisons.ts';
import { survivorsFile } from './survivors.ts';
import { tryMutants } from './trial.ts';

/** Follows the tests of one repository, and does nothing unless a test needs the change. */
export const open: HostStage<'mutants'> = (context) => ({
  async tryMutants(input) {
    const { claim, sandboxes } = context;
    const { job } = claim;
    const { repository } = Suite.parse(input);
    const name = qualified(repository, MUTANTS_ROW);
    if (!(await job.plan()).mutants?.includes(name)) return SUCCEEDED;
    const change = (await comparisonOf(context, repository))?.provenChange();
    if (!change) return SUCCEEDED;
    job.beginStage(titleOf('tryMutants', { repository }));
    const result = await tryMutants(claim, sandboxes, change);
    job.logs.note(`${name}: ${result.result} ${result.reason}`);
    const survivors = result.items?.flatMap(({ mutant }) => mutant ?? []) ?? [];
    if (survivors.length > 0) survivorsFile(job, claim.source(repository).repository.name).write(survivors);
    const body = { repository, rows: { [MUTANTS_ROW]: result }, passedFiles: [] };
    await job.api.call('PUT /v1/claims/:claim/tests', { params: job.params, body, signal: job.stopping });
    return SUCCEEDED;
  },
});
