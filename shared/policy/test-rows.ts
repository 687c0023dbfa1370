import { NO_SOURCE, NOT_CHECKABLE, TEST_ROW_IDS, TEST_ROWS } from '../evidence/test-rows.ts';
import { isSourceFile } from '../judge/test-files.ts';
import type { Row } from '../schemas/evidence.ts';
import type { Facts } from '../schemas/facts.ts';
import type { Policy } from './policy.ts';
import { resultOutcome } from './results.ts';

/** The rows that `tests.yaml` adds, in their order. */
export function testRows({ tests }: Policy, facts: Facts): Row[] {
  return TEST_ROW_IDS.flatMap((id): Row | [] => {
    const level = tests?.levels[id] ?? 'off';
    if (level === 'off') return [];
    const { state: recorded, ...detail } = resultOutcome(id, 'host', facts);
    const state = detail.code === NOT_CHECKABLE ? NOT_CHECKABLE : recorded;
    // Until a runner has read the diff, only the paths tell whether the change could touch source.
    const hasResult = facts.results.some(
      ({ name, current, recorder }) => name === id && current && recorder === 'runner',
    );
    const touchesSource = hasResult
      ? detail.code !== NO_SOURCE
      : (facts.changedPaths?.some(isSourceFile) ?? true);
    return id === 'tests:new' && !touchesSource ? [] : { id, state, level, text: TEST_ROWS[id], ...detail };
  });
}
