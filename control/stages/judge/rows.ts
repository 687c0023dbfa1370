import { hostChecksToRun } from '../../../shared/policy/evaluate.ts';
import type { Criterion } from '../../../shared/schemas/evidence.ts';
import { sha256 } from '../../store/values.ts';
import { definitionsOf } from '../host-checks.ts';
import { stageRows, type StageRows } from '../stage.ts';

/** The validators with a judge render its rows. */
export const rows: StageRows = stageRows({
  decides: (_row, validator) => validator?.run?.judge !== undefined,
  definitions: (policy, text) => definitionsOf('judge', policy, text),
  needed: (policy, facts) => hostChecksToRun(policy, facts).flatMap(({ run }) => (run.judge ? run.emit : [])),

  nextStep({ code }, validator, run) {
    if (code === 'no_criteria')
      return `Give the item criteria with ${run('emit criteria FILE')}, and run ${run('work rerun --stage judge')}.`;
    if (code !== 'criteria_failed' || validator?.run?.judge?.subjects === 'none') return undefined;
    return `Add the missing tests, or accept a criterion with ${run('work accept ID --reason TEXT')}.`;
  },

  withFingerprints(result, { policy, criteria }) {
    const judge = policy.validators.find(({ run }) => run?.emit === result.name)?.run?.judge;
    if (!result.current || judge?.subjects !== 'criteria') return result;
    const byId = new Map(criteria.map((criterion) => [criterion.id, criterion]));
    const items = result.items?.map((ruling) => {
      const criterion = ruling.result === 'fail' && byId.get(ruling.id);
      return criterion ? { ...ruling, fingerprint: criterionFingerprint(criterion) } : ruling;
    });
    return { ...result, items };
  },
});

/** A judge words its ruling anew each time, so a criterion fails in the same way for as long as its text stays. */
export function criterionFingerprint({ text }: Criterion): string {
  return sha256(text);
}
