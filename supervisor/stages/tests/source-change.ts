import { isProductSource } from '../../../shared/policy/test-paths.ts';
import type { ChangedFile } from './changed-files.ts';
import { replaceSpans, type Source } from './sources.ts';
import { withoutTypesOrLayout } from './types-and-layout.ts';

/** Such as `__version__ = "1.2"` or `const Version = "1.2"`, and not a limit such as `MIN_VERSION` or a comparison. */
const VERSION_LINE =
  /^[\w\s.]{0,60}?(?<![a-z\d]_)(?<![a-z\d])_*version(_info)?_*(:? [\w&]+)?\s*[:=]\s*[("'`v\d][^=<>]*$/i;
/** It has two parts at least, since a whole number is more often the version of a format or a protocol. */
const VERSION = /\d+(?:(?:\.|, ?)\d+)+(?:[-+.]?[a-z]+\.?\d*)?/g;
const MAX_VERSION_LINE_LENGTH = 200;

/** The product's files that change in more than comments, types, layout and a version number. */
export async function sourceChanges(files: ChangedFile[]): Promise<ChangedFile[]> {
  const product = files.filter(
    ({ path, kind }) => isProductSource(path) && kind !== 'tests' && kind !== 'new helper',
  );
  const read = product.filter(({ before, after }) => before.source && after.source);
  const versionsOf = (side: 'before' | 'after'): Promise<string[]> =>
    withoutTypesOrLayout(
      read.flatMap(({ path, kind, [side]: { source } }) =>
        source ? { path, text: behaviourOf(source, kind === 'shared') } : [],
      ),
    );
  const [before, after] = await Promise.all([versionsOf('before'), versionsOf('after')]);
  const same = new Set(read.filter((_, at) => before[at] === after[at]));
  return product.filter((file) => !same.has(file));
}

/** All but its comments, blank lines and a version number. */
export function behaviourOf({ code, testSections }: Source, hasTests: boolean): string {
  return replaceSpans(code, hasTests ? testSections : [], () => '')
    .replace(/^\ufeff/, '')
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line !== '')
    .map((line) =>
      line.length <= MAX_VERSION_LINE_LENGTH && VERSION_LINE.test(line) ? line.replace(VERSION, '') : line,
    )
    .join('\n');
}
