import { hostChecksToRun } from '../../../shared/policy/evaluate.ts';
import type { Tests } from '../../../shared/policy/policy.ts';
import type { StoredTests } from '../../store/claims.ts';
import type { Planner, Planning } from '../stage.ts';
import { passedTestFiles } from './passed-files.ts';
import { resultNamesOf, testRows, testsDefinition } from './rows.ts';

export const planner: Planner = {
  async plan(planning) {
    const { tests, otherTests = [] } = planning.policy;
    const cited = otherTests.map((one) => [one.repository, testsDefinition(one)]);
    return {
      ...(tests && { tests: planSuite(planning, tests), citedTestsRunBy: testsDefinition(tests) }),
      ...(otherTests.length > 0 && {
        otherTests: otherTests.flatMap((one) => planSuite(planning, one) ?? []),
        otherCitedTestsRunBy: Object.fromEntries(cited) as Record<string, string>,
      }),
    };
  },
  outline: ({ tests, otherTests = [] }) => ({
    ...(tests && { tests: true }),
    ...(otherTests.length > 0 && { otherTests: otherTests.flatMap(({ repository }) => repository ?? []) }),
  }),
  results: ({ tests, otherTests = [] }) =>
    Object.fromEntries(
      [...(tests ? [tests] : []), ...otherTests].flatMap((one) =>
        resultNamesOf(one).map((name) => [name, one.definition]),
      ),
    ),
};

/** Undefined where the claim need not run these tests. */
function planSuite(
  { claim, records, policy, facts, isAskedFor }: Planning,
  tests: Tests,
): StoredTests | undefined {
  const { repository, command, select, suites, paths, levels } = tests;
  const planned = { repository, command, select, suites, paths, definition: testsDefinition(tests) };
  // The other rows compare the change with its base, and carry over from the head.
  if (claim.queue === 'merge')
    return levels['tests:pass'] === 'off' ? undefined : { ...planned, passOnly: true };
  const judgeNeedsThem =
    isAskedFor('judge') &&
    hostChecksToRun(policy, facts).some(({ run }) => run.judge?.subjects === 'criteria') &&
    !passedTestFiles(records.results, records.candidate, planned);
  return judgeNeedsThem ||
    ((isAskedFor('tests') || isAskedFor('mutants')) && testRows(tests, facts).length > 0)
    ? planned
    : undefined;
}
