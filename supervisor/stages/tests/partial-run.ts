/** Makes the run of a whole suite from a run of its changed test files and one that has the other files' results. */
import type { ChangedDefinitions } from './match.ts';
import type { TestCase } from './junit.ts';
import { byKey, failsOutsideTests, failsTest, type SuiteRun } from './suite-run.ts';

/** The runs of one suite. `selected` is that of the head's changed test files alone, at the head. */
export interface Known {
  head: SuiteRun;
  base: SuiteRun;
  selected: SuiteRun;
  definitions: ChangedDefinitions;
}

/** `part` ran the base's version of the changed files on the head's code. Undefined where only a whole run can tell. */
export function withOthersAtHead(part: SuiteRun, known: Known): SuiteRun | undefined {
  const others = otherTests(known);
  if (!others || part.problem || failsOutsideTests(part) || isAmbiguous(others, part.tests)) return undefined;
  const tests = [...others, ...part.tests];
  const [before, after] = [byKey(known.base.tests), byKey(tests)];
  const namesOnBase = new Set(known.base.tests.map(nameOf));
  const isWhole =
    [...before].every(([key, { status }]) => status !== 'passed' || after.has(key)) &&
    part.tests.every((test) => test.status !== 'failed' || namesOnBase.has(nameOf(test)));
  const run = { ...part, tests };
  return isWhole ? { ...run, exit: part.exit ?? (failsTest(run) ? known.head.exit : undefined) } : undefined;
}

/** `part` ran the head's version of the changed files on the base's code. */
export function withOthersOnBase(part: SuiteRun, known: Known): SuiteRun | undefined {
  const others = otherTests(known);
  const changed = new Set(known.selected.tests.map(nameOf));
  if (!others || others.some((test) => changed.has(nameOf(test)))) return undefined;
  if (part.problem) return part.stoppedEarly ? part : undefined;
  return {
    ...part,
    tests: [...known.base.tests.filter((test) => !changed.has(nameOf(test))), ...part.tests],
  };
}

/** The head's tests in unchanged files. Undefined unless `select` ran just the others, with the same results. */
function otherTests({ head, selected, definitions }: Known): TestCase[] | undefined {
  if ([head, selected].some((run) => run.problem || failsOutsideTests(run))) return undefined;
  const left = new Map<string, number>();
  const keyOf = (test: TestCase): string => `${nameOf(test)}\n${test.status}`;
  for (const key of selected.tests.map(keyOf)) left.set(key, (left.get(key) ?? 0) + 1);
  const others = head.tests.filter((test) => {
    const count = left.get(keyOf(test)) ?? 0;
    left.set(keyOf(test), Math.max(0, count - 1));
    return count === 0;
  });
  const titles = new Set(selected.tests.map(({ title }) => title));
  const wasMissed = (test: TestCase): boolean =>
    !titles.has(test.title) && definitions.head.bodiesOf(test).length > 0;
  return [...left.values()].some(Boolean) || others.some(wasMissed) ? undefined : others;
}

/** Tests of one name are told apart by their order, which two runs do not share. */
function isAmbiguous(others: TestCase[], part: TestCase[]): boolean {
  const names = new Set(part.map(nameOf));
  const shared = new Set(others.map(nameOf).filter((name) => names.has(name)));
  return [...others, ...part].some((test) => shared.has(nameOf(test)) && test.status !== 'passed');
}

function nameOf({ location, name }: TestCase): string {
  return `${location}\n${name}`;
}
