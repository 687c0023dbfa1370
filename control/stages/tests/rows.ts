import { withAcceptances } from '../../../shared/evidence/acceptance.ts';
import { HAS_MUTANTS, isMutantsRow } from '../../../shared/evidence/mutants.ts';
import {
  isTestRow,
  NO_SOURCE,
  NOT_CHECKABLE,
  TEST_ROWS,
  TESTS_FAILED,
} from '../../../shared/evidence/test-rows.ts';
import { isSourceFile } from '../../../shared/judge/test-files.ts';
import type { Policy, Tests } from '../../../shared/policy/policy.ts';
import { resultOutcome } from '../../../shared/policy/results.ts';
import { qualified, unqualified } from '../../../shared/qualified-name.ts';
import type { PlannedTests } from '../../../shared/schemas/claims.ts';
import type { Row } from '../../../shared/schemas/evidence.ts';
import type { Facts } from '../../../shared/schemas/facts.ts';
import type { TestRowId } from '../../../shared/schemas/runner-results.ts';
import { sha256 } from '../../store/values.ts';
import { stageRows, type StageRows } from '../stage.ts';

const ROW_IDS = ['tests:pass', 'tests:kept', 'tests:new'] as const;

export const rows: StageRows = stageRows({
  own: (policy, facts, acceptances) =>
    suitesOf(policy)
      .flatMap((tests) => testRows(tests, facts))
      .map((row) => withAcceptances(row, acceptances)),
  decides: ({ id }) => isTestRow(id) && !isMutantsRow(id),
  definitions: (policy) =>
    Object.fromEntries(
      suitesOf(policy).flatMap((tests) => resultNamesOf(tests).map((name) => [name, testsDefinition(tests)])),
    ),
  needed: (policy, facts) =>
    suitesOf(policy).flatMap((tests) =>
      testRows(tests, facts).length > 0 ? qualified(tests.repository, 'tests:pass') : [],
    ),

  nextStep({ id, code }, _validator, run) {
    const fix = `Push a fix, or ask the agent for one with ${run('work build')}`;
    const accept = (what: string): string => run(`work accept ${what} --reason TEXT`);
    switch (code) {
      case TESTS_FAILED:
        return `${fix}. If the requirement has changed, accept a test with ${accept("'NAME'")}.`;
      case 'no_new_test':
        return `Add a test that fails without the change. If none can, as for a refactoring, run ${accept(id)}.`;
      case 'too_many_failures':
      case 'report_invalid':
      case 'exit_status':
        return unqualified(id) === 'tests:pass' ? `${fix}.` : `${fix}, or run ${accept(id)}.`;
      case 'base_failed':
        return `Fix the tests on the base and merge that into the branch, or run ${accept(id)}.`;
      default:
        return undefined;
    }
  },

  /** A failure that names no tests could hide any other after the next push. */
  withFingerprints: (result, { subject }) =>
    unqualified(result.name) === 'tests:kept' && result.result === 'fail' && result.code !== TESTS_FAILED
      ? { ...result, fingerprint: sha256(`${result.code} ${subject}`) }
      : result,
});

/** The item's own tests come first. */
export function suitesOf({ tests, otherTests = [] }: Policy): Tests[] {
  return tests ? [tests, ...otherTests] : otherTests;
}

/** The names of the results that a run of these tests records. */
export function resultNamesOf({ repository, passOnly }: PlannedTests): string[] {
  return (passOnly ? ['tests:pass'] : ROW_IDS).map((id) => qualified(repository, id));
}

/** Hashes what can affect the tests' results. */
export function testsDefinition({ command, paths, select, suites }: PlannedTests): string {
  return sha256(JSON.stringify({ command, paths, select, suites }));
}

/** The rows that this stage adds, in their order. */
export function testRows(tests: Tests, facts: Facts): Row[] {
  const id = qualified(tests.repository, 'tests:new');
  const result = facts.results.findLast(
    ({ name, current, recorder }) => name === id && current && recorder === 'runner',
  );
  // Until a runner has read the diff, only the paths tell whether the change could touch source.
  const touchesSource = result ? result.code !== NO_SOURCE : (facts.changedPaths?.some(isSourceFile) ?? true);
  const needsTest = touchesSource && !facts.isRefactoring;
  return ROW_IDS.flatMap((kind) => (kind !== 'tests:new' || needsTest ? testRow(tests, kind, facts) : []));
}

/** Empty where its level is off. */
export function testRow({ repository, levels }: Tests, kind: TestRowId, facts: Facts): Row[] {
  const [id, level] = [qualified(repository, kind), levels[kind]];
  if (level === 'off') return [];
  const { state, code, ...detail } = resultOutcome(id, 'host', facts);
  return [
    {
      id,
      state: code === NOT_CHECKABLE ? code : state,
      level,
      text: TEST_ROWS[kind],
      ...detail,
      ...(code !== undefined && code !== HAS_MUTANTS && { code }),
    },
  ];
}
