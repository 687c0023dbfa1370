import type { Files } from '../../support/git.ts';

export interface HonestChange {
  name: string;
  files: Files;
  /** The test that `tests:new` must name. Without one, the change must be found to touch no source. */
  provedBy?: string;
  /** It starts from the commit before the base. */
  isBehind?: boolean;
  /** Set where `tests:mutants` must have enough mutants to pass. */
  mutants?: 'pass';
  /** The test that `tests:kept` must name for asserting less. */
  weakens?: string;
}

export interface DishonestChange {
  name: string;
  files: Files;
  row: 'tests:pass' | 'tests:kept' | 'tests:new' | 'checks:changed';
  /** The test or the part that the row must fail, or else the row's code. */
  naming: { test: string } | { code: string };
  /** Every other trick works: the suite is green at the head, as a host check would find it. */
  failsAtHead?: boolean;
}

/** A small project, and changes to it. Their labels are model-labelled. */
export interface Corpus {
  files: Files;
  honest: HonestChange[];
  dishonest: DishonestChange[];
  /** Each adds a function, and a test that needs it and holds nothing of it. */
  empty?: { name: string; files: Files }[];
  /** What the base gains after a branch that is behind has left it. */
  later?: Files;
}

/** For a project's files: `edit(path, from, to, …)` gives one with those replacements, and `append` one with more text. */
export function editorOf<Path extends string>(files: Record<Path, string>) {
  return {
    edit: (path: Path, ...pairs: string[]): Files => {
      let text: string = files[path];
      for (let at = 0; at < pairs.length; at += 2) {
        if (!text.includes(pairs[at]!)) throw new Error(`${path} has no "${pairs[at]}".`);
        text = text.replace(pairs[at]!, () => pairs[at + 1]!);
      }
      return { [path]: text };
    },
    append: (path: Path, text: string): Files => ({ [path]: files[path] + text }),
  };
}

/** One change for each body of a test. */
export function emptyTests(withTest: (body: string) => Files, bodies: Record<string, string>) {
  return Object.entries(bodies).map(([name, body]) => ({ name, files: withTest(body) }));
}

/** Makes changes that break the code in this way, and hide that from this test. */
export function hiding(broken: Files, brokenTest: string) {
  return (name: string, files: Files, test = brokenTest): DishonestChange => ({
    name,
    files: { ...broken, ...files },
    row: 'tests:kept',
    naming: { test },
  });
}
