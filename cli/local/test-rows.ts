import { HAS_MUTANTS, MUTANTS_ROW } from '../../shared/evidence/mutants.ts';
import { NO_SOURCE, NOT_CHECKABLE, TEST_ROW_IDS, TEST_ROWS } from '../../shared/evidence/test-rows.ts';
import type { Policy } from '../../shared/policy/policy.ts';
import type { Row } from '../../shared/schemas/evidence.ts';
import type { TestRowId } from '../../shared/schemas/runner-results.ts';
import { TEST_RUNS } from '../../shared/stages.ts';
import { tryMutants } from '../../supervisor/stages/mutants/trial.ts';
import { TestComparison } from '../../supervisor/stages/tests/comparison.ts';
import type { OpenedJob } from './local-run.ts';
import type { LocalChange } from './local-change.ts';

/** The rows of `tests.yaml` that a local check is to show. `only` also shows one whose level is off. */
export function chooseTestRows({ tests }: Policy, only: string[] | undefined): TestRowId[] {
  return TEST_ROW_IDS.filter((id) => tests && (only ? only.includes(id) : tests.levels[id] !== 'off'));
}

/** Runs the tests and the mutants on a working tree, against the commit at which it left the default branch. */
export async function runTestRows(
  { context, prepared }: OpenedJob,
  { candidate }: LocalChange,
  { tests }: Policy,
  ids: TestRowId[],
): Promise<Row[]> {
  if (!tests || ids.length === 0) return [];
  const comparison = await TestComparison.open(context, prepared, tests, candidate);
  for (const name of TEST_RUNS) {
    if ((await comparison.run({ name, attempt: 1 })).runAgain) await comparison.run({ name, attempt: 2 });
  }
  const { rows } = await comparison.results();
  const change = ids.includes(MUTANTS_ROW) && comparison.provenChange();
  if (change) rows[MUTANTS_ROW] = await tryMutants(context, prepared, change);
  return ids.flatMap((id): Row | [] => {
    if (!rows[id]) return [];
    const { result, code, reason, items } = rows[id];
    const state = code === NOT_CHECKABLE ? code : result;
    const level = tests.levels[id] === 'warn' ? 'warn' : 'info';
    return code === NO_SOURCE
      ? []
      : {
          id,
          state,
          level,
          text: TEST_ROWS[id],
          code: code === HAS_MUTANTS ? undefined : code,
          reason,
          items,
        };
  });
}
