import { unqualified } from '../qualified-name.ts';
import type { Mutant, Row, RowItem } from '../schemas/evidence.ts';

export const MUTANTS_ROW = 'tests:mutants';
/** The code of a fail of that row. */
export const NONE_CAUGHT = 'no_mutant_caught';
/** The code of a passing `tests:new` result that a `tests:mutants` result is to follow. No row shows it. */
export const HAS_MUTANTS = 'has_mutants';

export const SURVIVED = "The change's tests still pass with this fault.";

/** Of any repository. */
export function isMutantsRow(id: string): boolean {
  return unqualified(id) === MUTANTS_ROW;
}

/** The line before and after, as in a diff. */
export function mutantLines({ before, after }: Mutant): string[] {
  return [`- ${before}`, `+ ${after}`];
}

/** A survivor is no failure where its row passes. */
export function isFailing(row: Pick<Row, 'state'>, { result, mutant }: RowItem): boolean {
  return result === 'fail' && (!mutant || row.state === 'fail');
}
