/** Knows a test again whose name is not the same in each run. */
import type { TestCase } from './junit.ts';
import { byKey, type SuiteRun } from './suite-run.ts';

/** A word that could be a time, an address, a random value or a temporary folder. */
const WORD = /[^\s[\]/]+/g;
const VARIES =
  /\d{5}|\d:\d\d|\d\.\d{3}|\d{4}-\d\d|0x\w|(?=[a-f-]{0,7}\d)[\da-f-]{8}|\btmp|\btemp\b|pytest-\d/i;

/**
 * How tools count the cases of a table: Go and many titles after a sign or a word, JUnit in brackets, and pytest after
 * the name of a parameter whose value has no text, or after an id that repeats.
 */
const COUNTER = /(?:#|\b(?:case|row|example|index) ?)\d+|(?<=\)|^|> )\[\d+\]|(?:(?<=[a-z])|_)\d+(?=[-\]])/gi;
const TABLE = /^.*?(?=[[#]|\b(?:case|row|example|index) ?\d|$)/is;
/** rustdoc names an example by its place. */
const LINE = /\(line \d+\)/;

/** Its place and its name, without the words that could vary. */
export function shapeOf({ location, name }: TestCase): string {
  return `${location}\n${name.replace(WORD, (word, at: number) => (at > 0 && VARIES.test(word) ? '#' : word))}`;
}

/**
 * `run` is of the same tests as `other`. So where each has as many names of one shape that the other lacks, those differ
 * from run to run, and `run` gets the other's.
 */
export function withNamesOf(other: SuiteRun, run: SuiteRun): SuiteRun {
  const [theirs, ours] = [byKey(other.tests), byKey(run.tests)];
  const [wanted, spare] = [byShape(theirs, ours), byShape(ours, theirs)];
  const renamed = new Map<TestCase, TestCase>();
  for (const [shape, tests] of spare) {
    const twins = wanted.get(shape) ?? [];
    if (twins.length !== tests.length) continue;
    for (const [at, test] of tests.entries()) {
      const { name, title } = twins[at] ?? test;
      renamed.set(test, { ...test, name, title, varies: true });
    }
  }
  return renamed.size === 0 ? run : { ...run, tests: run.tests.map((test) => renamed.get(test) ?? test) };
}

function byShape(tests: Map<string, TestCase>, except: Map<string, TestCase>): Map<string, TestCase[]> {
  const groups = new Map<string, TestCase[]>();
  for (const [key, test] of tests) {
    if (!except.has(key) && !groups.get(shapeOf(test))?.push(test)) groups.set(shapeOf(test), [test]);
  }
  return groups;
}

/** Gives a test of this run its place and its name without a counter. A number past its position in the table is none. */
export function unnumbering(tests: TestCase[]): (test: TestCase) => string {
  const sizes = new Map<string, number>();
  const positions = new Map<TestCase, number>();
  for (const test of tests) {
    const table = `${test.location}\n${TABLE.exec(test.name)?.[0]}`;
    sizes.set(table, (sizes.get(table) ?? 0) + 1);
    positions.set(test, sizes.get(table) ?? 0);
  }
  return (test) => {
    const uncounted = (found: string): string =>
      Number(/\d+/.exec(found)) <= (positions.get(test) ?? 0) ? found.replace(/[#_]?\d+/, '') : found;
    return `${test.location}\n${test.name.replace(LINE, '').replace(COUNTER, uncounted)}`;
  };
}
