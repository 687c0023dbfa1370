import { withAcceptances } from '../../../shared/evidence/acceptance.ts';
import { HAS_MUTANTS, isMutantsRow, MUTANTS_ROW, NONE_CAUGHT } from '../../../shared/evidence/mutants.ts';
import type { Policy } from '../../../shared/policy/policy.ts';
import { resultOutcome } from '../../../shared/policy/results.ts';
import { qualified } from '../../../shared/qualified-name.ts';
import type { Row } from '../../../shared/schemas/evidence.ts';
import type { Facts } from '../../../shared/schemas/facts.ts';
import { sha256 } from '../../store/values.ts';
import { stageRows, type StageRows } from '../stage.ts';
import { suitesOf, testRow, testsDefinition } from '../tests/rows.ts';

export const rows: StageRows = stageRows({
  own: (policy, facts, acceptances) =>
    mutantRows(policy, facts).map((row) => withAcceptances(row, acceptances)),
  decides: ({ id }) => isMutantsRow(id),
  definitions: (policy) =>
    Object.fromEntries(
      suitesOf(policy).map((one) => [qualified(one.repository, MUTANTS_ROW), testsDefinition(one)]),
    ),
  needed: (policy, facts) => mutantRows(policy, facts).map(({ id }) => id),
  nextStep: ({ id, code }, _validator, run) =>
    code === NONE_CAUGHT
      ? `Have a test assert what these lines do, or ask the agent to with ${run('work build')}. If they do not matter, run ${run(`work accept ${id} --reason TEXT`)}.`
      : undefined,

  /** An acceptance holds for these survivors, wherever their lines move. */
  withFingerprints(result) {
    if (result.code !== NONE_CAUGHT) return result;
    const lines = result.items?.map(({ mutant }) => [mutant?.path, mutant?.before, mutant?.after]);
    return { ...result, fingerprint: sha256(JSON.stringify(lines)) };
  },
});

function mutantRows(policy: Policy, facts: Facts): Row[] {
  return suitesOf(policy).flatMap((tests) => {
    const { repository, levels } = tests;
    const isDue = resultOutcome(qualified(repository, 'tests:new'), 'host', facts).code === HAS_MUTANTS;
    return isDue && !facts.isRefactoring && levels['tests:new'] !== 'off'
      ? testRow(tests, MUTANTS_ROW, facts)
      : [];
  });
}
