/** Knows a test again whose name is not the same in each run. */
import type { TestCase } from './junit.ts';
import { byKey, type SuiteRun } from './suite-run.ts';

/** A word that could be a time, an address, a random value or a temporary folder. */
const WORD = /[^\s[\]/]+/g;
const VARIES = /\d|tmp|temp/i;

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

/** Gives a test of this run its name without a counter. A number that is larger than its table is none. */
export function unnumbering(tests: TestCase[]): (test: TestCase) => string {
  const tableOf = ({ location, name }: TestCase): string => `${location}\n${TABLE.exec(name)?.[0]}`;
  const sizes = new Map<string, number>();
  for (const table of tests.map(tableOf)) sizes.set(table, (sizes.get(table) ?? 0) + 1);
  return (test) =>
    test.name
      .replace(LINE, '')
      .replace(COUNTER, (found) =>
        Number(/\d+/.exec(found)) <= (sizes.get(tableOf(test)) ?? 0) ? '' : found,
      );
}
