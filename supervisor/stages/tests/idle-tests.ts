import type { CheckItem } from '../../../shared/schemas/evidence.ts';
import type { DividedChange } from './change.ts';
import { byTitle, declaredTests } from './declared-tests.ts';
import type { TestCase } from './junit.ts';
import { matchTests, type ChangedDefinitions } from './match.ts';

/** What looks like a test in these is the input of another test. */
const TEST_DATA = /(^|\/)(_*fixtures?_*|test-?data|node_modules|vendor|third_party)\//;

/** The tests that a change adds, and that do not run at the head. */
export function findIdleTests(
  base: TestCase[],
  head: TestCase[],
  definitions: ChangedDefinitions,
  texts: DividedChange['testTexts'],
): CheckItem[] {
  const old = new Set(matchTests(base, head, definitions).values());
  const added = head.filter((test) => !old.has(test));
  const skipped = added
    .filter(({ status }) => status === 'skipped')
    .map(({ name, location }) => idle(name, location, 'It is skipped, or still to do, so it did not run.'));

  const reported = byTitle(head);
  const earlier = new Set([...texts.base].flatMap(([path, text]) => titlesIn(path, text)));
  const unreported = [...texts.head].flatMap(([path, text]) => {
    const titles = titlesIn(path, text);
    // A tool may report a test under another name than its own, and then the report has a new name.
    if (added.length > 0 && titles.some((title) => reported.has(title))) return [];
    return titles
      .filter((title) => !reported.has(title) && !earlier.has(title))
      .map((title) => idle(title, path, "The tests' command does not run it."));
  });
  return [...skipped, ...unreported];
}

function titlesIn(path: string, text: string): string[] {
  return TEST_DATA.test(path) ? [] : declaredTests(path, text).map(({ title }) => title);
}

function idle(id: string, location: string, reason: string): CheckItem {
  return { id, result: 'fail', ...(location !== '' && { title: location }), reason };
}
