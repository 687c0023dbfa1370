import type { TreeFile } from '../../../shared/git/files.ts';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { isTestFile } from '../../../shared/judge/test-files.ts';
import { oneLine } from '../../../shared/text.ts';
import { batchesOf } from '../../checkout/export-tree.ts';
import { languageOf, searchSyntax, type Match, type Span } from '../../syntax/search.ts';
import { declaredTests } from './declared-tests.ts';
import { scan } from './scan.ts';
import { RULES, type Sought } from './syntax-rules.ts';

/** A file, with what the tests stage needs to know of it. */
export interface Source {
  path: string;
  text: string;
  /** The text with spaces in place of its comments. */
  code: string;
  /** The titles of what is surely a test. */
  tests: string[];
  todoTests: string[];
  /** What may be a test, with the code that follows its title. */
  definitions: { title: string; body: Span }[];
  assertions: Span[];
  /** As the language names them: `./a.js`, `..a.b`, `example.com/a` or `a`. */
  imports: string[];
  /** A file outside the usual folders is a helper of the tests when it imports their framework. */
  isHelper: boolean;
  /** The strings that could be paths, as in `#include "spec/a.h"` or `open('fixtures/rates.json')`. */
  paths: string[];
  /** Rust's `#[cfg(test)]` modules, and pytest's section of a `setup.cfg`. */
  testSections: Span[];
}

/** One for each file, in order. A file that is too much for the parser is undefined, or read by lines if it holds tests. */
export async function readSources(
  files: { path: string; text: string }[],
  cpuSeconds?: number,
): Promise<(Source | undefined)[]> {
  const parsed = await searchSyntax(files, RULES, cpuSeconds);
  return files.map(({ path, text }, at) => {
    const found = parsed[at] ?? (!languageOf(path) || isTestFile(path, []) ? scan(path, text) : undefined);
    return found && sourceOf(path, text, found);
  });
}

/** Reads files of a commit in batches. It passes over one that is too large, and spares the parser those that `mayMatter` refuses. */
export async function* sourcesAt(
  mirror: Mirror,
  commit: string,
  files: TreeFile[],
  maxBytes: number,
  mayMatter: (text: string) => boolean = () => true,
): AsyncGenerator<Source> {
  for (const batch of batchesOf(files)) {
    const paths = batch.map(({ path }) => path);
    const read = await mirror.readFiles(commit, paths, maxBytes);
    const texts = Array.from(read, ([path, bytes]) => ({ path, text: bytes.toString() }));
    for (const source of await readSources(texts.filter(({ text }) => mayMatter(text))))
      if (source) yield source;
  }
}

/** The text with each span replaced by what `replace` makes of it. The spans are in order. */
export function replaceSpans(text: string, spans: Span[], replace: (part: string) => string): string {
  let done = 0;
  const parts = spans.map(
    ([start, end]) => text.slice(done, start) + replace(text.slice(start, (done = end))),
  );
  return parts.join('') + text.slice(done);
}

function sourceOf(path: string, text: string, found: Partial<Record<Sought, Match[]>>): Source {
  const { comments = [], tests, todoTests = [], definitions = [], imports = [], paths = [] } = found;
  const spans = comments.map(({ node }) => node);
  const code = replaceSpans(text, spans, (comment) => comment.replace(/[^\n]/g, ' '));
  const valueAt = (span: Span = [0, 0]): string =>
    code
      .slice(...span)
      .replace(/^\w?(['"`])([^]*)\1$/, '$2')
      .replace(/\\(.)/g, '$1');
  const titleOf = ({ NAME }: Match): string => oneLine(valueAt(NAME));
  const byLines = tests ? [] : declaredTests(path, text);
  return {
    path,
    text,
    code,
    tests: tests?.map(titleOf) ?? byLines.map(({ title }) => title),
    todoTests: [...todoTests.map(titleOf), ...byLines.flatMap(({ title, isTodo }) => (isTodo ? title : []))],
    definitions: definitions.map((one) => ({ title: titleOf(one), body: [one.NAME?.[1] ?? 0, one.node[1]] })),
    assertions: (found.assertions ?? []).map(({ node }) => node),
    imports: imports.map(({ FROM, NAME }) => valueAt(FROM).replace(/\w$/, '$&.') + valueAt(NAME)),
    // A package may ship a plug-in for pytest as part of its product.
    isHelper: Boolean(found.framework?.length) && !/^src\/.*\.py$/.test(path),
    paths: paths.map(({ node }) => valueAt(node)),
    testSections: (found.testSections ?? []).map(({ node, START = node }) => [START[0], node[1]]),
  };
}
