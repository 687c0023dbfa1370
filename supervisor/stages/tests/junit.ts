import { SaxesParser } from 'saxes';
import { excerpt } from '../../../shared/documents/problem.ts';
import { cut, oneLine, printable, withoutColours } from '../../../shared/text.ts';
import { settleAttempts, type Attempts } from './attempts.ts';
import { isNodeFile, listingOf, nameOf, scopeOf, type Scope, type TestName } from './test-names.ts';

export const MAX_TESTS = 200_000;
const MAX_MESSAGE_LENGTH = 500;
const MAX_DETAIL_LENGTH = 20_000;
const MAX_DEPTH = 100;
/** Values of the attributes `status` and `result`. With any other, such as `disabled` or `notrun`, a test did not run. */
const PASSED = /^(|run|completed|pass(ed)?|success(ful)?|ok)$/i;
const FAILED = /^(fail|error|timeout|timedout|broken|crash)/i;
const FAILURES = ['failure', 'error', 'rerunFailure', 'rerunError'];
const FLAKY_FAILURES = ['flakyFailure', 'flakyError'];

export interface TestCase extends TestName {
  status: 'passed' | 'failed' | 'skipped';
  /** Why it failed. */
  message?: string | undefined;
  /** It failed first, and passed when it was run again. */
  isFlaky?: boolean;
  /** It took no time, in a suite that lists more tests than it counts. */
  mayBeTodo?: boolean;
  /** Its name holds a value that differs from run to run. */
  varies?: boolean;
}

/** An open `<testsuite>`, and the entries that it has had so far. */
interface Suite {
  scope: Scope;
  size: number;
  instant: TestCase[];
  attempts: Map<string, Attempts>;
}

/** The text is no usable report. The message continues "The report …". */
export class BadReport extends Error {}

/**
 * Reads JUnit XML, of one document or of several joined. Entities that a document declares are never expanded.
 * `mask` is applied to each text before it is cut. Throws `BadReport`.
 */
export function parseJunit(xml: string, mask: (text: string) => string = (text) => text): TestCase[] {
  const tests: TestCase[] = [];
  const open: string[] = [];
  const suites: Suite[] = [];
  let test: TestCase | undefined;
  /** The text of the child of `test` that may say why it failed. */
  let detail: string | undefined;
  /** Node lists the failure of a test that is still to do, which fails no run. */
  let isTodo = false;
  let hasSuite = false;
  let entries = 0;
  const add = (entry: TestCase, attributes: Record<string, string> = {}): void => {
    if (++entries > MAX_TESTS) throw new BadReport(`has more than ${MAX_TESTS} tests`);
    if (isFirstAttempt(suites.at(-1), entry, attributes)) tests.push(entry);
  };
  const parser = new SaxesParser({ fragment: true, xmlns: false });
  parser.on('error', (error) => {
    throw new BadReport(`is not well-formed XML (${excerpt(error.message, 200)})`);
  });
  parser.on('opentag', ({ name, attributes }) => {
    const scope = suites.at(-1)?.scope;
    hasSuite ||= name === 'testsuites' || name === 'testsuite';
    if (name === 'testsuite') {
      suites.push({ scope: scopeOf(attributes, scope, mask), size: 0, instant: [], attempts: new Map() });
    } else if (name === 'testcase') {
      if (test) throw new BadReport('has a <testcase> inside another');
      test = { ...nameOf(attributes, scope, mask), status: statusOf(attributes) };
      isTodo = false;
    } else if (test && open.at(-1) === 'testcase') {
      isTodo ||= name === 'skipped' && attributes.type === 'todo';
      if (applyChild(test, isTodo ? 'skipped' : name)) detail = '';
    } else if (!test && FAILURES.includes(name)) {
      // A failure outside any test, such as a hook's, stands for its suite.
      const message = messageOfFailure(mask(attributes.message ?? ''), '');
      add({ ...nameOf({ name: scope?.names }, undefined, mask), status: 'failed', message });
    }
    if (open.push(name) > MAX_DEPTH) throw new BadReport(`nests more than ${MAX_DEPTH} elements`);
  });
  for (const event of ['text', 'cdata'] as const) {
    parser.on(event, (text) => {
      if (detail !== undefined && detail.length < MAX_DETAIL_LENGTH) detail += text;
    });
  }
  parser.on('closetag', ({ name, attributes }) => {
    open.pop();
    const suite = name === 'testsuite' && suites.pop();
    if (suite) {
      settleAttempts([...suite.attempts.values()]);
      if (suite.size > Number(attributes.tests)) for (const one of suite.instant) one.mayBeTodo = true;
    }
    if (test && detail !== undefined && open.at(-1) === 'testcase') {
      // Node escapes quotes twice.
      const message = (attributes.message ?? '').replaceAll('&quot;', '"');
      test.message ||= messageOfFailure(mask(message), mask(detail));
      detail = undefined;
    }
    if (name !== 'testcase' || !test) return;
    // jest-junit lists a file that does not load twice, the second time without a readable cause.
    const isRepeat = attributes.classname === 'Test suite failed to run' && tests.at(-1)?.name === test.name;
    if (!isRepeat && !(test.status === 'passed' && isNodeFile(attributes, suites.at(-1)?.scope)))
      add(test, attributes);
    test = undefined;
  });
  parser.write(tolerated(xml)).close();
  if (!hasSuite) throw new BadReport(xml.trim() === '' ? 'is empty' : 'has no <testsuite> element');
  return tests;
}

/** Drops each document's declarations, and mends what tools copy into messages although XML forbids it. */
function tolerated(xml: string): string {
  return withoutColours(xml.replace(/&#(27|x1b);/gi, '\x1b'))
    .replace(/<\?xml\s[^>]{0,200}>|<!DOCTYPE\s[^>[]{0,500}>/g, '')
    .replace(/(<!\[CDATA\[[^]*?(?:\]\]>|$))|\]\]>/g, (_, section?: string) => section ?? ']]&gt;')
    .replace(
      /[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|&#0*(?:[0-8]|1[124-9]|2\d|3[01]);|&#x0*(?:[0-8bcef]|1[0-9a-f]);/gi,
      '',
    );
}

/** Notes an entry in its suite, and says whether it is a test that the suite has not listed before. */
function isFirstAttempt(
  suite: Suite | undefined,
  test: TestCase,
  attributes: Record<string, string>,
): boolean {
  if (!suite) return true;
  suite.size++;
  if (test.status === 'passed' && attributes.time === '0') suite.instant.push(test);
  const listing = listingOf(attributes, suite.scope);
  if (!listing) return true;
  // The whole name, since long ones are cut.
  const key = `${attributes.classname}\n${attributes.name}`;
  if (suite.attempts.get(key)?.entries.push(test)) return false;
  suite.attempts.set(key, { listing, test, entries: [test] });
  return true;
}

function statusOf({ status = '', result = '' }: Record<string, string>): TestCase['status'] {
  if (FAILED.test(status) || FAILED.test(result)) return 'failed';
  return PASSED.test(status) && PASSED.test(result) ? 'passed' : 'skipped';
}

/** Returns whether the child's text is to be kept. CTest and Rust's harness have a failure's cause only in the test's output. */
function applyChild(test: TestCase, name: string): boolean {
  if (name === 'skipped' && test.status === 'passed') test.status = 'skipped';
  if (FLAKY_FAILURES.includes(name)) test.isFlaky = true;
  else if (FAILURES.includes(name)) test.status = 'failed';
  else return name === 'system-out' && test.status === 'failed' && !test.message;
  return true;
}

/** Some tools have a fixed message, or one that only says where, and the cause in the text. */
export function messageOfFailure(message: string, detail: string): string {
  const isFixed = /^(|failed|test failed|collection failure|error)$|^thread '/i.test(message.trim());
  const lines = cut(isFixed ? detail : message, MAX_DETAIL_LENGTH)
    .replace(/\n(stack backtrace:|note: run with `RUST_BACKTRACE)[^]*/, '')
    .split('\n')
    .filter((line) => !/^(=== RUN|--- FAIL|at .*:\d+|$)/.test(line.trim()));
  // Mocha gives the message, and then a stack trace that begins with it.
  if (lines[1]?.endsWith(`Error: ${lines[0]}`)) lines.shift();
  const cause = lines.filter((line) => line.startsWith('E  '));
  return cut(
    oneLine(printable((cause.length > 0 ? cause : lines).join('\n') || message)),
    MAX_MESSAGE_LENGTH,
  );
}
