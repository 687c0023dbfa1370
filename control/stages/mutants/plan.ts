import { MUTANTS_ROW } from '../../../shared/evidence/mutants.ts';
import { qualified } from '../../../shared/qualified-name.ts';
import type { StoredPlan, StoredTests } from '../../store/claims.ts';
import type { Planner } from '../stage.ts';
import { suitesOf } from '../tests/rows.ts';

/** The mutants follow each run of the tests that compares a change with its base. */
export const planner: Planner = {
  async plan({ claim, policy, facts }) {
    const mutants = suitesOf(policy).flatMap(({ repository, levels }) =>
      levels[MUTANTS_ROW] === 'off' || levels['tests:new'] === 'off'
        ? []
        : qualified(repository, MUTANTS_ROW),
    );
    return claim.queue === 'merge' || facts.isRefactoring || mutants.length === 0 ? {} : { mutants };
  },
  outline: (plan) => (testsOf(plan).length > 0 ? { mutants: true } : {}),
  results: (plan) =>
    Object.fromEntries(testsOf(plan).map((one) => [qualified(one.repository, MUTANTS_ROW), one.definition])),
};

function testsOf({ tests, otherTests = [], mutants = [] }: Partial<StoredPlan>): StoredTests[] {
  return [...(tests ? [tests] : []), ...otherTests].filter(({ repository }) =>
    mutants.includes(qualified(repository, MUTANTS_ROW)),
  );
}
