import type { Definitions } from './definitions.ts';
import type { TestCase } from './junit.ts';
import { shapeOf, unnumbering } from './same-tests.ts';

/** The definitions in the changed files. A test in an unchanged file is in neither. */
export interface ChangedDefinitions {
  base: Definitions;
  head: Definitions;
}

/** Finds for each of the base's tests the head's test that is the same one: in the same place, moved, renumbered or
 * renamed. `known` is a run that shows which names vary. */
export function matchTests(
  base: TestCase[],
  head: TestCase[],
  definitions: ChangedDefinitions,
  known: TestCase[] = [],
): Map<TestCase, TestCase> {
  const matches = new Map<TestCase, TestCase>();
  const taken = new Set<TestCase>();
  const matchBy = (keysOf: (test: TestCase, side: 'base' | 'head') => string[]): void => {
    const free = new Map<string, TestCase[]>();
    // A test that runs is preferred to a skipped one of the same name. The last in a list is taken first.
    const candidates = head.filter((test) => !taken.has(test)).reverse();
    for (const test of candidates.sort(
      (a, b) => Number(b.status === 'skipped') - Number(a.status === 'skipped'),
    )) {
      for (const key of keysOf(test, 'head')) free.set(key, append(free.get(key), test));
    }
    for (const test of base
      .filter((one) => !matches.has(one))
      .sort((a, b) => Number(a.status === 'skipped') - Number(b.status === 'skipped'))) {
      const match = keysOf(test, 'base').reduce<TestCase | undefined>(
        (found, key) => found ?? takeLast(free.get(key), taken),
        undefined,
      );
      if (match) matches.set(test, match);
    }
  };
  matchBy(({ location, name }) => [`${location}\n${name}`]);
  matchBy(({ name }) => [name]);
  const unnumbered = { base: unnumbering(base), head: unnumbering(head) };
  matchBy((test, side) => [unnumbered[side](test)]);
  const varying = new Set(known.filter(({ varies }) => varies).map(shapeOf));
  matchBy((test) => [shapeOf(test)].filter((shape) => varying.has(shape)));
  // A title that is built at run time cannot be found in the source. It then stands for the test's code.
  matchBy((test, side) => {
    const bodies = definitions[side].bodiesOf(test);
    return bodies.length > 0 ? bodies : [`title ${test.title}`];
  });
  return matches;
}

function append(list: TestCase[] = [], test: TestCase): TestCase[] {
  list.push(test);
  return list;
}

function takeLast(list: TestCase[] | undefined, taken: Set<TestCase>): TestCase | undefined {
  for (let test = list?.pop(); test; test = list?.pop()) {
    if (taken.has(test)) continue;
    taken.add(test);
    return test;
  }
  return undefined;
}

/** Whether the head's version of a test has code that the base's did not. */
export function isAltered(before: TestCase, after: TestCase, definitions: ChangedDefinitions): boolean {
  const old = new Set(definitions.base.bodiesOf(before));
  return definitions.head.bodiesOf(after).some((body) => !old.has(body));
}
