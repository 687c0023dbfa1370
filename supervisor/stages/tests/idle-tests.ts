import type { CheckItem } from '../../../shared/schemas/evidence.ts';
import type { DividedChange } from './change.ts';
import { byTitle } from './declared-tests.ts';
import type { TestCase } from './junit.ts';
import { matchTests, type ChangedDefinitions } from './match.ts';
import type { Source } from './sources.ts';

/** What looks like a test in these is the input of another test. */
const TEST_DATA = /(^|\/)(_*fixtures?_*|test-?data|node_modules|vendor|third_party)\//;

/** The tests that a change adds, and that do not run at the head. */
export function findIdleTests(
  base: TestCase[],
  head: TestCase[],
  definitions: ChangedDefinitions,
  sources: DividedChange['testSources'],
  known: TestCase[] = [],
): CheckItem[] {
  const old = new Set(matchTests(base, head, definitions, known).values());
  const added = head.filter((test) => !old.has(test));
  const skipped = added
    .filter(({ status }) => status === 'skipped')
    .map(({ name, location }) => idle(name, location, 'It is skipped, or still to do, so it did not run.'));

  const reported = byTitle(head);
  const earlier = new Set(sources.base.flatMap(titlesIn));
  const unreported = sources.head.flatMap((source) => {
    const titles = titlesIn(source);
    // A tool may report a test under another name than its own, and then the report has a new name.
    if (added.length > 0 && titles.some((title) => reported.has(title))) return [];
    return titles
      .filter((title) => !reported.has(title) && !earlier.has(title))
      .map((title) => idle(title, source.path, "The tests' command does not run it."));
  });
  return [...skipped, ...unreported];
}

function titlesIn({ path, tests }: Source): string[] {
  return TEST_DATA.test(path) ? [] : tests;
}

function idle(id: string, location: string, reason: string): CheckItem {
  return { id, result: 'fail', ...(location !== '' && { title: location }), reason };
}
