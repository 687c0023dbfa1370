import type { TestCase } from './junit.ts';

/**
 * How a tool lists a test that it ran several times. pytest's plug-ins write a failed attempt as an empty entry, so
 * only the last entry can be a pass. gotestsum lists all failures, and then all passes.
 */
export type Listing = 'pytest' | 'go';

/** The entries of one test, in a suite whose tool gives no two tests the same name. */
export interface Attempts {
  listing: Listing;
  /** The first entry, which stands for the test in the report's list. */
  test: TestCase;
  entries: TestCase[];
}

/** Gives each test of one suite the result of all its attempts. */
export function settleAttempts(suite: Attempts[]): void {
  // A test of Go passes when one of its subtests is run again alone, although another still fails.
  const failingParents = new Set(
    suite
      .filter(({ entries }) => has(entries, 'failed') && !has(entries, 'passed'))
      .flatMap(({ test: { name } }) => Array.from(name.matchAll(/\//g), ({ index }) => name.slice(0, index))),
  );
  for (const { listing, test, entries } of suite.filter((one) => one.entries.length > 1)) {
    const failure = entries.find(({ status }) => status === 'failed');
    const hasPassed =
      listing === 'go'
        ? has(entries, 'passed') && !failingParents.has(test.name)
        : !failure && entries.at(-1)?.status === 'passed';
    test.message = failure?.message;
    test.status = hasPassed ? 'passed' : failure ? 'failed' : 'skipped';
    if (hasPassed && (failure || listing === 'pytest')) test.isFlaky = true;
  }
}

function has(entries: TestCase[], status: TestCase['status']): boolean {
  return entries.some((entry) => entry.status === status);
}
