import { isSameMessage } from '../../../shared/evidence/same-message.ts';
import { FLAKY, NO_SOURCE, NOT_CHECKABLE, TESTS_FAILED } from '../../../shared/evidence/test-rows.ts';
import { MAX_CHECK_ITEMS, type CheckItem } from '../../../shared/schemas/evidence.ts';
import type { RunnerResult } from '../../../shared/schemas/runner-results.ts';
import type { TestRunName } from '../../../shared/stages.ts';
import { counted, cut } from '../../../shared/text.ts';
import { addsNoFailure } from '../checks/failure-output.ts';
import type { TestCase } from './junit.ts';
import { isAltered, matchTests, type ChangedDefinitions } from './match.ts';
import { byKey, failsOutsideTests, type SuiteRun } from './suite-run.ts';

export type Runs = Record<TestRunName, SuiteRun>;

const MAX_SHOWN_PROOFS = 20;
const REPAIRED = "The base's test command gives no report, so there is nothing to compare with.";
export const MAX_REASON_LENGTH = 1000;
/** Where each run is, for the start of a sentence. */
const PLACES: Record<TestRunName, string> = {
  head: 'At the head',
  base: 'On the base',
  'base tests on head': "With the base's tests on the new code",
  'head tests on base': "With the new tests on the base's code",
};

/** At the head, the command exits 0, and reports at least one test and no failure. What the base fails alike is marked. */
export function passRow({ head, base }: Pick<Runs, 'head'> & Partial<Runs>): RunnerResult {
  const inherited = new Set(base && failingAlike(head, base));
  const row = headRow(head, inherited);
  const failing = head.tests.filter(({ status }) => status === 'failed');
  const isInherited = failing.length > 0 ? failing.length === inherited.size : base && stopsAlike(head, base);
  return isInherited ? { ...row, failsOnBase: true } : row;
}

/** The head's tests that fail on the base too, with the same message. */
function failingAlike(head: SuiteRun, base: SuiteRun): TestCase[] {
  const onBase = byKey(base.tests);
  return [...byKey(head.tests)].flatMap(([key, test]) => {
    const old = onBase.get(key);
    const bothFail = test.status === 'failed' && old?.status === 'failed';
    return bothFail && isSameMessage(test.message ?? '', old.message ?? '') ? test : [];
  });
}

/** Whether both commands fail outside any test, as when the code does not compile, and name the same failure. */
function stopsAlike({ exit, problem, output }: SuiteRun, base: SuiteRun): boolean {
  const endsAlike = exit !== undefined && exit === base.exit && problem?.reason === base.problem?.reason;
  return endsAlike && output?.namesFailure === true && addsNoFailure(output, base.output);
}

function headRow(head: SuiteRun, inherited: Set<TestCase>): RunnerResult {
  if (head.problem) return problemRow('head', head);
  const ran = head.tests.filter(({ status }) => status !== 'skipped');
  const items = ran.map((test) => ({
    ...itemOf(test, test.status === 'failed' && (test.message || 'It failed.')),
    ...(inherited.has(test) && { failsOnBase: true }),
  }));
  const failing = ran.filter(({ status }) => status === 'failed').length;
  const skipped = head.tests.length - ran.length;
  const tally = `${counted(ran.length - failing, 'test')} passed${skipped > 0 ? `, and ${skipped} did not run` : ''}.`;
  const row = rowOf(items, head.log, failing > 0 ? `${counted(failing, 'test')} failed at the head.` : tally);
  if (failing > 0) return row;
  if (ran.length === 0)
    return {
      ...row,
      result: 'fail',
      code: 'report_invalid',
      reason: `The report has no test that ran. ${head.exit ?? ''}`.trim(),
    };
  return head.exit === undefined ? row : { ...row, ...exitRow('head', head) };
}

/** Each test that passes on the base also passes, as the base wrote it, on the head's code, and still runs at the head. */
export function keptRow(
  runs: Omit<Runs, 'head tests on base'>,
  definitions: ChangedDefinitions,
  weakeningOf: (test: TestCase) => string | undefined = () => undefined,
): RunnerResult {
  if (repairsBase(runs)) return notCheckable(REPAIRED, runs.base.log);
  const broken = (['base', 'head', 'base tests on head'] as const).find((name) => runs[name].problem);
  if (broken) return withHeadsStop(problemRow(broken, runs[broken]), runs);
  const { base, head, 'base tests on head': mixed } = runs;
  const [onHeadCode, atHead] = [
    byKey(mixed.tests),
    matchTests(base.tests, head.tests, definitions, mixed.tests),
  ];
  const cause = mixed.tests.find(({ status }) => status === 'failed')?.message;
  const [onBase, headResults] = [byKey(base.tests), byKey(head.tests)];
  let weakened = 0;
  const items = [...onBase].flatMap(([key, test]) => {
    if (test.status !== 'passed') return [];
    const [rerun, successor] = [onHeadCode.get(key), atHead.get(test)];
    const loss = whyNotPassed(rerun, cause) ?? whyNotRun(successor);
    const item = itemOf({ ...test, isFlaky: rerun?.isFlaky, message: rerun?.message }, loss ?? false);
    const reason = loss === undefined && weakeningOf(test);
    if (reason) weakened++;
    return reason ? { ...item, reason } : item;
  });
  if (items.length === 0)
    return notCheckable('No test passes on the base, so there is none to keep.', base.log);
  // A tool lists a hook only when it fails. A test that passes at the head is one that came with the new code.
  const unknown = [...onHeadCode].flatMap(([key, test]) =>
    test.status === 'failed' && !onBase.has(key) && headResults.get(key)?.status !== 'passed'
      ? itemOf(test, `The base has no such failure: ${test.message ?? ''}`)
      : [],
  );
  const lost = items.filter(({ result }) => result === 'fail').length;
  const reason =
    lost > 0
      ? `${lost} of the ${counted(items.length, 'test')} that pass on the base no longer pass or run.`
      : unknown.length > 0
        ? "The base's tests have a new failure on the new code."
        : `All that pass on the base are kept: ${counted(items.length, 'test')}.${weakened > 0 ? ` Altered to assert less: ${weakened}.` : ''}`;
  const row = rowOf([...items, ...unknown], mixed.log, reason);
  if (!failsOutsideTests(mixed)) return row;
  // The base's tests cannot cover new code, so an honest change may fail a threshold here.
  const excuse = failsOutsideTests(base)
    ? 'on the base too'
    : mixed.lacksCoverage && 'for its coverage threshold';
  if (!excuse) return { ...row, ...exitRow('base tests on head', mixed) };
  return lost > 0
    ? row
    : notCheckable(
        `No test fails, but the command fails ${excuse}, which could hide another failure.`,
        mixed.log,
      );
}

/** `tests:new` for a change that touches no source, which needs no test. Each test that it adds must still run. */
export function idleRow({ head, base }: Pick<Runs, 'head' | 'base'>, idle: CheckItem[]): RunnerResult {
  return idle.length === 0 || head.problem || base.problem
    ? { result: 'pass', code: NO_SOURCE, reason: 'The change touches no source.' }
    : rowOf(idle, head.log, `Added, and not run: ${counted(idle.length, 'test')}.`);
}

/** A test that the change adds or alters passes at the head, and does not pass on the base's code. */
export function newRow(
  runs: Omit<Runs, 'base tests on head'>,
  definitions: ChangedDefinitions,
  idle: CheckItem[] = [],
): RunnerResult {
  const { base, head, 'head tests on base': mixed } = runs;
  if (repairsBase(runs)) return notCheckable(REPAIRED, base.log);
  // Tests that use what the change adds may not even compile without it, and then leave no report.
  const broken = (['head', 'base', 'head tests on base'] as const).find(
    (name) => runs[name].problem && !(name === 'head tests on base' && mixed.stoppedEarly),
  );
  if (broken) return withHeadsStop(problemRow(broken, runs[broken]), runs);
  if (failsOutsideTests(head) && !head.lacksCoverage) return withHeadsStop(exitRow('head', head), runs);
  const failsWithoutChange = failsOutsideTests(mixed) && !mixed.lacksCoverage && base.exit === undefined;
  const predecessors = new Map(
    Array.from(matchTests(base.tests, head.tests, definitions, mixed.tests), ([old, test]) => [test, old]),
  );
  const onBaseCode = byKey(mixed.tests);
  const proofs: CheckItem[] = [];
  const others = [...idle];
  for (const [key, test] of byKey(head.tests)) {
    const [old, without] = [predecessors.get(test), onBaseCode.get(key)];
    // One that passed with the base's data and fails with the head's was altered through a fixture. One that failed is mended.
    const isChanged =
      !old ||
      old.status === 'skipped' ||
      isAltered(old, test, definitions) ||
      (without?.status === 'failed' && (old.status === 'passed' || test.status === 'passed'));
    if (!isChanged || test.status === 'skipped') continue;
    if (test.status === 'failed') others.push(itemOf(test, `It fails at the head: ${test.message ?? ''}`));
    else if (test.isFlaky) others.push(itemOf(test, 'It is flaky, so it shows nothing.'));
    else if (without?.status === 'passed' && !failsWithoutChange)
      others.push(itemOf(test, "It passes on the base's code too."));
    else
      proofs.push({
        ...itemOf(test, false),
        ...(proofs.length < MAX_SHOWN_PROOFS && { reason: withoutChange(without) }),
      });
  }
  if (proofs.length > 0)
    return rowOf(proofs, mixed.log, `Passing only with the change: ${counted(proofs.length, 'test')}.`);
  const reason =
    others.length > 0
      ? 'No new or altered test passes with the change and fails without it.'
      : 'The change touches source, and adds or alters no test.';
  return { ...rowOf(others, mixed.log, reason), result: 'fail', code: 'no_new_test' };
}

/** The base's command gives no report, twice over, and the head's does. A fault of the host is not that. */
function repairsBase({ head, base }: Pick<Runs, 'head' | 'base'>): boolean {
  return base.problem?.code === 'report_invalid' && !head.problem;
}

/** Marks a row that has nothing to go by, where that is since the head's run stops as the base's does. */
function withHeadsStop(row: RunnerResult, { head, base }: Pick<Runs, 'head' | 'base'>): RunnerResult {
  return stopsAlike(head, base) ? { ...row, failsOnBase: true } : row;
}

function withoutChange(test: TestCase | undefined): string {
  if (test?.status === 'passed')
    return "On the base's code the command fails, in a test that the report does not name.";
  return test?.status === 'failed'
    ? `On the base's code it fails: ${test.message ?? ''}`
    : "On the base's code it does not load or run.";
}

function whyNotPassed(test: TestCase | undefined, cause: string | undefined): string | undefined {
  if (test?.status === 'passed') return undefined;
  if (test?.status === 'failed')
    return `As the base wrote it, it fails on the new code: ${test.message ?? ''}`;
  if (test) return 'As the base wrote it, it is skipped on the new code.';
  return `As the base wrote it, it does not run on the new code.${cause ? ` The first failure there: ${cause}` : ''}`;
}

function whyNotRun(test: TestCase | undefined): string | undefined {
  if (!test) return 'It no longer runs at the head.';
  return test.status === 'skipped' ? 'It is skipped at the head.' : undefined;
}

function itemOf({ name, location, isFlaky, message }: TestCase, failure: string | false): CheckItem {
  const place = location === '' ? {} : { title: location };
  if (failure !== false) return { id: name, result: 'fail', ...place, reason: failure };
  const flaky = isFlaky && {
    reason: `${FLAKY}, and passed when run again. ${message ?? ''}`.trim(),
  };
  return { id: name, result: 'pass', ...place, ...flaky };
}

/** Fails when an item does. The list has room for so many, and those that have something to say come first. */
export function rowOf(all: CheckItem[], log: string, reason: string): RunnerResult {
  const failing = all.filter(({ result }) => result === 'fail');
  const items = [...new Set([...failing, ...all.filter((item) => item.reason), ...all])].slice(
    0,
    MAX_CHECK_ITEMS,
  );
  if (failing.length === 0) return { result: 'pass', reason, log, items };
  return {
    result: 'fail',
    code: failing.length > items.length ? 'too_many_failures' : TESTS_FAILED,
    reason,
    log,
    items,
  };
}

function exitRow(name: TestRunName, { exit, log }: SuiteRun): RunnerResult {
  return {
    result: 'fail',
    code: 'exit_status',
    reason: `${PLACES[name]}: ${exit} The report has no failure.`,
    log,
  };
}

function notCheckable(reason: string, log: string): RunnerResult {
  return { result: 'pass', code: NOT_CHECKABLE, reason, log };
}

function problemRow(name: TestRunName, { problem, log }: SuiteRun): RunnerResult {
  // No change to the branch can fix the base's run, so it starts no amend.
  const code = name === 'base' ? 'base_failed' : problem?.code;
  return { result: 'fail', code, reason: cut(`${PLACES[name]}: ${problem?.reason}`, MAX_REASON_LENGTH), log };
}
