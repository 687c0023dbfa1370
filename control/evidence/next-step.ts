import { CHECKS_CHANGED } from '../../shared/evidence/acceptance.ts';
import { BUILD_OUTCOME, SET_UP_FAILED } from '../../shared/evidence/build-outcome.ts';
import { MERGE_RESULT } from '../../shared/evidence/merge-queue.ts';
import type { Requirement, Validator } from '../../shared/policy/policy.ts';
import { repositoryOf, unqualified } from '../../shared/qualified-name.ts';
import type { Row } from '../../shared/schemas/evidence.ts';
import { stageOf } from '../stages/rows.ts';
import type { QuoteCommand } from '../stages/stage.ts';
import type { ItemRecords } from './item-records.ts';
import { MERGE_CONFLICT, MERGE_UNCHECKED } from './merge-result.ts';

/** What a person can do about a row that fails. `validator` is the one that rendered it. */
export function nextStep(
  row: Row,
  validator: Validator | undefined,
  { item, heads, pulls }: ItemRecords,
  isPersonsFail: boolean,
): string {
  // The command may be copied from a comment long after, and must then not accept what has been pushed since.
  const named = heads.map(({ head }) => ` --head ${head.slice(0, 7)}`).join('');
  const run = (command: string): string =>
    `"outerlayer ${command}${command.startsWith('work accept') ? named : ''} --item ${item.number}"`;
  if (row.id === BUILD_OUTCOME) {
    if (row.code === SET_UP_FAILED)
      return `Mend the set-up, which "outerlayer check" tries in a clone, and build again with ${run('work build')}.`;
    const again = `Read ${run('work logs')}, and build again with ${run('work build')}`;
    return row.code === 'unfinished'
      ? `${again}, or keep the work with ${run(`work accept ${BUILD_OUTCOME} --reason TEXT`)}.`
      : `${again}.`;
  }
  if (row.id === MERGE_RESULT) return toMerge(row, pulls, run);
  if (row.code === 'unreadable') return `Restore access to the repository, and run ${run('work refresh')}.`;
  if (row.id === CHECKS_CHANGED)
    return `Read each in the diff. If it is meant, a member runs ${run(`work accept ${CHECKS_CHANGED} --reason TEXT`)}.`;
  if (unqualified(row.id) === 'policy:error')
    return 'Run "outerlayer policy check" on the branch that the checks come from, and merge the fix there.';
  if (row.failsOnBase) {
    const hasBranch = heads.some(
      ({ repository }) => repository === (repositoryOf(row.id) ?? item.repository),
    );
    const bringIn = hasBranch
      ? 'work update'
      : `work rerun --stage ${stageOf(row, validator)?.name ?? 'checks'}`;
    return `Fix it on the base, and ${run(bringIn)} brings the fix in. If this item is meant to fix it, ask the agent with ${run('work build')}.`;
  }
  if (validator && !validator.run) return validator.require.map((one) => toMeet(one, run)).join(' Or: ');
  const emitPass = run(`emit ${validator?.run.emit} --result pass`);
  if (isPersonsFail) return `Once it is put right, a member runs ${emitPass}.`;
  const stage = stageOf(row, validator);
  if (!stage) return `Have CI run the check at the head, and record its pass with ${emitPass}.`;
  return stage.nextStep(row, validator, run) ?? usualStep(row, run, run(`work rerun --stage ${stage.name}`));
}

function toMerge({ code, failsOnBase }: Row, pulls: ItemRecords['pulls'], run: QuoteCommand): string {
  if (!pulls.some(({ state }) => state === 'open'))
    return code === MERGE_UNCHECKED
      ? 'Run the checks on the base yourself.'
      : 'Repair the base in a new item, or revert the merge.';
  if (failsOnBase) return `Once the base is fixed, run ${run('work update')}, and merge again.`;
  return code === MERGE_CONFLICT
    ? `Merge the base into the branch and push, or ask the agent to with ${run('work build')}.`
    : `Ask the agent for a fix with ${run('work build')}, or run ${run('work update')} and push one.`;
}

function usualStep({ code }: Row, run: QuoteCommand, again: string): string {
  switch (code) {
    case 'exit_status':
    case 'item_failed':
    case 'criteria_failed':
      return `Push a fix, or ask the agent for one with ${run('work build')}.`;
    case 'branch_missing':
      return `Build again with ${run('work build')}.`;
    case undefined:
      return `Once a build has made a commit, ${again} runs the check.`;
    default:
      return `Fix what the reason names, and run ${again}.`;
  }
}

function toMeet(requirement: Requirement, run: QuoteCommand): string {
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
