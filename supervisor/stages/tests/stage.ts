import { z } from 'zod';
import { SUCCEEDED } from '../../../shared/claims/failed.ts';
import { NO_SOURCE } from '../../../shared/evidence/test-rows.ts';
import { qualified } from '../../../shared/qualified-name.ts';
import type { RunnerResult, TestResults } from '../../../shared/schemas/runner-results.ts';
import { TEST_RUNS, titleOf, type TestRun } from '../../../shared/stages.ts';
import type { HostStage } from '../stage.ts';
import { comparisonOf, Suite } from './comparisons.ts';

const NOTHING_PUSHED: RunnerResult = {
  result: 'fail',
  code: 'branch_missing',
  reason: 'The build pushed no commit, so there was nothing to test.',
};

const Run: z.ZodType<TestRun> = Suite.extend({ name: z.enum(TEST_RUNS), attempt: z.literal([1, 2]) });

/** Runs each suite as the claim's plan says, and records its rows. A step succeeds however the tests did. */
export const open: HostStage<'tests'> = (context) => {
  const { job } = context.claim;
  const compare = (repository: string | undefined): ReturnType<typeof comparisonOf> =>
    comparisonOf(context, repository);
  return {
    async runTests(input) {
      const run = Run.parse(input);
      const ran = await (
        await compare(run.repository)
      )?.run(run, () => job.beginStage(titleOf('runTests', run)));
      return { status: 'succeeded', ...ran };
    },

    async recordTests(input) {
      const { repository } = Suite.parse(input);
      const results: TestResults = (await (await compare(repository))?.results()) ?? {
        rows: {
          'tests:pass': NOTHING_PUSHED,
          'tests:kept': NOTHING_PUSHED,
          'tests:new': { result: 'pass', code: NO_SOURCE },
        },
        passedFiles: [],
      };
      for (const [id, { result, reason = '' }] of Object.entries(results.rows))
        job.logs.note(`${qualified(repository, id)}: ${result} ${reason}`);
      const body = { ...results, repository };
      await job.api.call('PUT /v1/claims/:claim/tests', { params: job.params, body, signal: job.stopping });
      return SUCCEEDED;
    },
  };
};
