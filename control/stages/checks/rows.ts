import { hostChecksToRun } from '../../../shared/policy/evaluate.ts';
import { definitionsOf } from '../host-checks.ts';
import { stageRows, type StageRows } from '../stage.ts';

/** The validators with a host command render its rows. */
export const rows: StageRows = stageRows({
  decides: (_row, validator) => validator?.run?.command !== undefined,
  definitions: (policy, text) => definitionsOf('command', policy, text),
  needed: (policy, facts) => hostChecksToRun(policy, facts).flatMap(({ run }) => (run.judge ? [] : run.emit)),
});
