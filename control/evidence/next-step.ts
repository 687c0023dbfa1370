import { CHECKS_CHANGED } from '../../shared/evidence/acceptance.ts';
import { BUILD_OUTCOME } from '../../shared/evidence/build-outcome.ts';
import { isTestRow, TESTS_FAILED } from '../../shared/evidence/test-rows.ts';
import type { Requirement, Validator } from '../../shared/policy/policy.ts';
import type { Row, Stage } from '../../shared/schemas/evidence.ts';
import type { ItemRecords } from './item-records.ts';

/** What a person can do about a row that fails. `validator` is the one that rendered it. */
export function nextStep(
  row: Row,
  validator: Validator | undefined,
  { item, heads }: ItemRecords,
  isPersonsFail: boolean,
): string {
  // The command may be copied from a comment long after, and must then not accept what has been pushed since.
  const named = heads.map(({ head }) => ` --head ${head.slice(0, 7)}`).join('');
  const run = (command: string): string =>
    `"outerlayer ${command}${command.startsWith('work accept') ? named : ''} --item ${item.number}"`;
  if (row.id === BUILD_OUTCOME) {
    const again = `Read ${run('work logs')}, and build again with ${run('work build')}`;
    return row.code === 'unfinished'
      ? `${again}, or keep the work with ${run(`work accept ${BUILD_OUTCOME} --reason TEXT`)}.`
      : `${again}.`;
  }
  if (row.code === 'unreadable') return `Restore access to the repository, and run ${run('work refresh')}.`;
  if (row.id === CHECKS_CHANGED)
    return `Read each in the diff. If it is meant, a member runs ${run(`work accept ${CHECKS_CHANGED} --reason TEXT`)}.`;
  if (row.id === 'policy:error')
    return 'Run "outerlayer policy check" on the branch that the checks come from, and merge the fix there.';
  if (isTestRow(row.id)) return afterTests(row, run);
  if (!validator) return `Add a test that names the criterion, and run ${run('work rerun --stage proofs')}.`;
  if (!validator.run) return validator.require.map((one) => toMeet(one, run)).join(' Or: ');
  const { emit, where, judge } = validator.run;
  if (isPersonsFail) return `Once it is put right, a member runs ${run(`emit ${emit} --result pass`)}.`;
  if (where === 'ci')
    return `Have CI run the check at the head, and record its pass with ${run(`emit ${emit} --result pass`)}.`;
  const again = run(`work rerun --stage ${judge ? 'judge' : 'checks'}`);
  switch (row.code) {
    case 'exit_status':
    case 'item_failed':
      return `Push a fix, or ask the agent for one with ${run('work build')}.`;
    case 'criteria_failed':
      return judge?.subjects === 'none'
        ? `Push a fix, or ask the agent for one with ${run('work build')}.`
        : `Add the missing tests, or accept a criterion with ${run('work accept ID --reason TEXT')}.`;
    case 'no_criteria':
      return `Give the item criteria with ${run('emit criteria FILE')}, and run ${again}.`;
    case 'branch_missing':
      return `Build again with ${run('work build')}.`;
    case undefined:
      return `Once a build has made a commit, ${again} runs the check.`;
    default:
      return `Fix what the reason names, and run ${again}.`;
  }
}

/** The stage that decides a row, if one does. */
export function stageOf({ id }: Row, validator: Validator | undefined): Stage | undefined {
  if (isTestRow(id)) return 'tests';
  if (id.startsWith('proof:')) return 'proofs';
  if (validator?.run?.where !== 'host') return undefined;
  return validator.run.judge ? 'judge' : 'checks';
}

function afterTests({ id, code }: Row, run: (command: string) => string): string {
  const fix = `Push a fix, or ask the agent for one with ${run('work build')}`;
  const accept = (what: string): string => run(`work accept ${what} --reason TEXT`);
  const again = run('work rerun --stage tests');
  switch (code) {
    case TESTS_FAILED:
      return `${fix}. If the requirement has changed, accept a test with ${accept("'NAME'")}.`;
    case 'no_new_test':
      return `Add a test that fails without the change. If none can, as for a refactoring, run ${accept(id)}.`;
    case 'too_many_failures':
    case 'report_invalid':
    case 'exit_status':
      return id === 'tests:pass' ? `${fix}.` : `${fix}, or run ${accept(id)}.`;
    case 'base_failed':
      return `Fix the tests on the base and merge that into the branch, or run ${accept(id)}.`;
    case 'branch_missing':
      return `Build again with ${run('work build')}.`;
    case undefined:
      return `Once a build has made a commit, ${again} runs them. The runner must be a version that has the tests stage.`;
    default:
      return `Fix what the reason names, and run ${again}.`;
  }
}

function toMeet(requirement: Requirement, run: (command: string) => string): string {
  switch (requirement.type) {
    case 'session.ran':
      return `Have the agent run the command, with ${run('work build')}, or link a session that did with ${run('work sync')}.`;
    case 'validator':
      return `Make the check "${requirement.id}" pass.`;
    case 'artifact':
      return `Attach one with ${run(`emit artifact FILE --kind ${requirement.kind} --for ${requirement.for}`)}.`;
    case 'emitted':
      return `Have the check pass at the head, and record that with ${run(`emit ${requirement.name} --result pass`)}.`;
  }
}
