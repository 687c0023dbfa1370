import { Parser, type EventLog, type Result } from 'tap-parser';
import { withoutColours } from '../../../shared/text.ts';
import { BadReport, MAX_TESTS, messageOfFailure, type TestCase } from './junit.ts';
import { fitted, joined } from './test-names.ts';

type Mask = (text: string) => string;

const STREAM_START = /^(?=TAP version \d+$)/m;

export function isTap(text: string): boolean {
  return /^(TAP version \d+|1\.\.\d+)$/m.test(withoutColours(text));
}

/** Reads TAP, of one stream or of several in a row, with any other output around it. Throws `BadReport`. */
export function parseTap(text: string, mask: Mask = (part) => part): TestCase[] {
  const streams = withoutColours(text).split(STREAM_START);
  const tests = streams.flatMap((stream) => {
    const events = Parser.parse(stream);
    return /^TAP version \d+\n# (?!Subtest)/.test(stream)
      ? testsOfTape(events, mask)
      : testsOf(events, '', mask);
  });
  if (tests.length > MAX_TESTS) throw new BadReport(`has more than ${MAX_TESTS} tests`);
  return tests;
}

/** A subtest's lines come before the point that names it. */
function testsOf(events: EventLog, scope: string, mask: Mask): TestCase[] {
  let child: EventLog = [];
  return events.flatMap(([type, value]) => {
    if (type === 'child') child = value as EventLog;
    if (type !== 'assert') return [];
    const point = value as Result;
    const own = testOf(point, scope, point.name, mask);
    const inner = testsOf(child, own.name, mask);
    child = [];
    if (inner.length === 0) return isEmptySuite(point) ? [] : [own];
    return own.status === 'failed' && inner.every(({ status }) => status !== 'failed')
      ? [...inner, own]
      : inner;
  });
}

/** tape names a test in a comment, and gives each of its assertions a point. */
function testsOfTape(events: EventLog, mask: Mask): TestCase[] {
  const tests: { title: string; points: Result[] }[] = [];
  for (const [type, value] of events) {
    if (type === 'comment') tests.push({ title: String(value).slice(1), points: [] });
    if (type === 'assert') tests.at(-1)?.points.push(value as Result);
  }
  return tests.flatMap(({ title, points }) => {
    const withStatus = (status: TestCase['status']): Result | undefined =>
      points.find((point) => statusOf(point) === status);
    const deciding = withStatus('failed') ?? withStatus('passed') ?? points[0];
    return deciding ? testOf(deciding, '', title, mask) : [];
  });
}

function testOf(point: Result, scope: string, name: string, mask: Mask): TestCase {
  const title = fitted(name, mask);
  const status = statusOf(point);
  const test = { name: joined(scope, title) || '(no name)', title, location: '', status };
  if (status !== 'failed') return test;
  const { error, message, expected, actual } = (point.diag ?? {}) as Record<string, unknown>;
  const values =
    expected === undefined ? '' : `: expected ${JSON.stringify(expected)}, got ${JSON.stringify(actual)}`;
  const cause = [error, message].find((one) => typeof one === 'string') ?? point.name + values;
  return { ...test, message: messageOfFailure(mask(cause), '') };
}

function statusOf({ ok, skip, todo }: Result): TestCase['status'] {
  if (skip || todo) return 'skipped';
  return ok ? 'passed' : 'failed';
}

/** Node's runner gives a passing point to a `describe` with no test, and to a file with none. */
function isEmptySuite({ ok, name, diag }: Result): boolean {
  return (
    ok && ((diag as { type?: string } | null)?.type === 'suite' || /^\S*\/\S+\.[cm]?[jt]sx?$/.test(name))
  );
}
