import { z } from 'zod';
import { MAX_OUTPUT_END_LENGTH } from '../limits.ts';
import { MAX_QUALIFIED_LENGTH } from '../qualified-name.ts';
import { CheckItem, FailsOnBase, MAX_CHECK_ITEMS, Mutant, PassOrFail } from './evidence.ts';

/** What a runner records for one row. */
export const RunnerResult = z.strictObject({
  result: PassOrFail,
  code: z.string().max(40).optional(),
  reason: z.string().max(2000).optional(),
  log: z.string().max(MAX_QUALIFIED_LENGTH).optional(),
  // A character can take two UTF-16 units.
  output: z
    .string()
    .max(2 * MAX_OUTPUT_END_LENGTH)
    .optional(),
  items: z
    .array(CheckItem.extend({ failsOnBase: FailsOnBase, mutant: Mutant.optional() }))
    .max(MAX_CHECK_ITEMS)
    .optional(),
  failsOnBase: FailsOnBase,
});
export type RunnerResult = z.infer<typeof RunnerResult>;

export const TestRowId = z.enum(['tests:pass', 'tests:kept', 'tests:new', 'tests:mutants']);
export type TestRowId = z.infer<typeof TestRowId>;

export const TestResults = z.strictObject({
  /** Absent for the item's own. */
  repository: z.string().max(MAX_QUALIFIED_LENGTH).optional(),
  rows: z.partialRecord(TestRowId, RunnerResult),
  /** The test files of the head that have a test which ran and passed. */
  passedFiles: z.array(z.string()),
});
export type TestResults = z.infer<typeof TestResults>;
