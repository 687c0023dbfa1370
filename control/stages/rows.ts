import type { Acceptance } from '../../shared/evidence/acceptance.ts';
import { validatorRows, verdictOf } from '../../shared/policy/evaluate.ts';
import type { Policy, Validator } from '../../shared/policy/policy.ts';
import type { Evidence, Row, Stage } from '../../shared/schemas/evidence.ts';
import type { Facts } from '../../shared/schemas/facts.ts';
import { RERUNNABLE_STAGES } from '../../shared/stages.ts';
import type { GoverningPolicy } from '../forges/governing-policy.ts';
import type { ItemText, StageRows } from './stage.ts';

const MODULES = import.meta.glob<{ rows: StageRows }>('./*/rows.ts', { eager: true });

type NamedRows = StageRows & { name: Stage };

/** The last stage comes first, as its rows do. */
export const STAGE_ROWS: NamedRows[] = RERUNNABLE_STAGES.toReversed().flatMap((name) => {
  const module = MODULES[`./${name}/rows.ts`];
  return module ? { ...module.rows, name } : [];
});

/** The rows in order: the policy error, the validators by file, then those that the stages add. */
export function evaluate(policy: Policy, facts: Facts, acceptances: Acceptance[] = []): Evidence {
  const rows = [
    ...validatorRows(policy, facts, acceptances),
    ...STAGE_ROWS.flatMap((stage) => stage.own(policy, facts, acceptances)),
  ];
  return { verdict: verdictOf(rows), rows };
}

/** The stage that decides a row, if one does. */
export function stageOf(row: Row, validator: Validator | undefined): NamedRows | undefined {
  return STAGE_ROWS.find((stage) => stage.decides(row, validator));
}

/** By name, each result that a runner may record under this policy. */
export function definedResults(
  policy: GoverningPolicy,
  text: ItemText,
): Map<string, { stage: StageRows; definition: string }> {
  return new Map(
    STAGE_ROWS.flatMap((stage) =>
      Object.entries(stage.definitions(policy, text)).map(
        ([name, definition]) => [name, { stage, definition }] as const,
      ),
    ),
  );
}
