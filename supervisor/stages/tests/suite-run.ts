import type { FailureOutput } from '../checks/failure-output.ts';
import type { TestCase } from './junit.ts';

/** Why a run has no report to go by. */
export interface RunProblem {
  code: string;
  /** A sentence. */
  reason: string;
}

/** What running one suite on one commit showed. It is plain JSON, so that a base's run can be kept. */
export interface SuiteRun {
  tests: TestCase[];
  /** How the command ended, unless it exited 0. */
  exit?: string | undefined;
  /** Its output says that it failed for a coverage threshold. */
  lacksCoverage?: boolean | undefined;
  /** What the command printed, where it failed and the report does not say in which test. */
  output?: FailureOutput | undefined;
  problem?: RunProblem | undefined;
  /** The command failed and reported no test, as when the tests do not compile. */
  stoppedEarly?: boolean;
  /** How long the command took. */
  ms?: number;
  log: string;
}

export function failsTest({ tests }: SuiteRun): boolean {
  return tests.some(({ status }) => status === 'failed');
}

/** The command failed, and the report does not say in which test. A hook that throws can leave such a report. */
export function failsOutsideTests(run: SuiteRun): boolean {
  return run.exit !== undefined && !failsTest(run);
}

/** Tells each test from all others of its run. Tests that share a name and a location are told apart by their order. */
export function byKey(tests: TestCase[]): Map<string, TestCase> {
  const counts = new Map<string, number>();
  return new Map(
    tests.map((test) => {
      const key = `${test.location}\n${test.name}`;
      counts.set(key, (counts.get(key) ?? 0) + 1);
      return [`${key}\n${counts.get(key)}`, test];
    }),
  );
}

/** Two runs of one commit as one. A test that passed in only one of them is flaky, and counts as passed. */
export function mergeAttempts(first: SuiteRun, second: SuiteRun): SuiteRun {
  if (second.problem) return first;
  const [earlier, later] = [byKey(first.tests), byKey(second.tests)];
  const tests = [...new Map([...earlier, ...later])].map(([key, test]): TestCase => {
    const attempts = [earlier.get(key), later.get(key)];
    const failure = attempts.find((one) => one?.status === 'failed');
    if (!failure) return attempts.find((one) => one?.status === 'passed') ?? test;
    const hasPassed = attempts.some((one) => one?.status === 'passed');
    return hasPassed ? { ...failure, status: 'passed', isFlaky: true } : failure;
  });
  // Where each attempt failed for another flaky test, neither exit status counts.
  const isExplained =
    failsTest(first) && failsTest(second) && tests.every(({ status }) => status !== 'failed');
  return { ...second, tests, exit: isExplained ? undefined : second.exit };
}
