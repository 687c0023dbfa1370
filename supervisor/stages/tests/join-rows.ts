/** Makes one row of those that the suites have each. */
import { NOT_CHECKABLE, TESTS_FAILED } from '../../../shared/evidence/test-rows.ts';
import type { TestSuite } from '../../../shared/policy/tests-file.ts';
import type { RunnerResult } from '../../../shared/schemas/runner-results.ts';
import { cut } from '../../../shared/text.ts';
import { MAX_REASON_LENGTH, rowOf } from './rows.ts';
import { filesOf } from './selection.ts';

/** It passes when every suite's does. */
export function joinAll(suites: TestSuite[], rows: RunnerResult[]): RunnerResult {
  const named = withNames(suites, rows);
  const failing = named.filter(({ result }) => result === 'fail');
  const unchecked = named.filter(({ code }) => code === NOT_CHECKABLE);
  return joined([failing, unchecked].find((some) => some.length > 0) ?? named, named);
}

/** It passes when one suite's does. A suite that is not checkable decides only if all of `sources` lie in such suites. */
export function joinAny(suites: TestSuite[], rows: RunnerResult[], sources: string[] = []): RunnerResult {
  const named = withNames(suites, rows);
  const passing = named.filter(({ result, code }) => result === 'pass' && code !== NOT_CHECKABLE);
  const failing = named.filter(({ result }) => result === 'fail');
  const telling = failing.filter(({ code, items = [] }) => code !== 'no_new_test' || items.length > 0);
  const unchecked = named.filter(({ code }) => code === NOT_CHECKABLE);
  const excused = suites.filter((_, at) => rows[at]?.code === NOT_CHECKABLE);
  const isExcused = sources.every((path) => excused.some((suite) => filesOf(suite, [path]).length > 0));
  const plain = rows.filter(({ result }) => result === 'fail').slice(0, 1);
  const deciding =
    [passing, isExcused ? unchecked : [], telling, plain].find((some) => some.length > 0) ?? unchecked;
  return joined(deciding, deciding);
}

function joined(deciding: RunnerResult[], listed: RunnerResult[]): RunnerResult {
  // A member accepts failing tests by name, which must not take another failure along.
  const first = deciding.find(({ code }) => code !== TESTS_FAILED && code !== 'no_new_test') ?? deciding[0];
  if (!first) throw new Error('There is no suite.');
  if (listed.length === 1) return first;
  const reason = cut(
    [...new Set([first, ...deciding])].map((row) => row.reason).join(' '),
    MAX_REASON_LENGTH,
  );
  const { code, items } = rowOf(
    listed.flatMap((row) => row.items ?? []),
    first.log ?? '',
    reason,
  );
  return {
    ...first,
    ...(first.code === TESTS_FAILED && { code }),
    reason,
    items,
    failsOnBase: deciding.every((row) => row.failsOnBase) || undefined,
  };
}

function withNames(suites: TestSuite[], rows: RunnerResult[]): RunnerResult[] {
  if (rows.length === 1) return rows;
  return rows.map((row, at) => {
    const name = suites[at]?.name;
    const items = row.items?.map((item) => ({
      ...item,
      title: item.title ? `${name}: ${item.title}` : name,
    }));
    return { ...row, reason: `${name}: ${row.reason}`, items };
  });
}
