import { unqualified } from '../qualified-name.ts';
import type { RowItem } from '../schemas/evidence.ts';
import type { TestRowId } from '../schemas/runner-results.ts';

/** The rows of `tests.yaml`. A runner's results have the same names, which no `emit` can use. */
export const TEST_ROWS: Record<TestRowId, string> = {
  'tests:pass': 'The tests pass',
  'tests:kept': "The base's tests still pass and still run",
  'tests:new': 'A new or altered test needs the change',
  'tests:mutants': 'The tests notice faults in the changed lines',
};

export const TEST_ROW_IDS = Object.keys(TEST_ROWS) as TestRowId[];

/** The code of a fail that the failing tests in its list explain in full. */
export const TESTS_FAILED = 'tests_failed';
/** The code of a `tests:new` result that has no row, since the change touches no source. */
export const NO_SOURCE = 'no_source';
/** The code of a result that is recorded as a pass, since nothing failed, and that shows nothing. */
export const NOT_CHECKABLE = 'not_checkable';

/** How the reason of a test starts that passed only when it was run again. */
export const FLAKY = 'Flaky: it failed once';

/** Of any repository. */
export function isTestRow(id: string): boolean {
  return Object.hasOwn(TEST_ROWS, unqualified(id));
}

/** Whether an item gets a line of its own. A passing test does when it is flaky or needs the change. */
export function isNoteworthy(row: string, { result, reason }: RowItem): boolean {
  return result !== 'pass' || (isTestRow(row) && reason !== undefined);
}
