import type { TreeEntry } from '../../../shared/git/files.ts';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { suitesIn } from '../../../shared/policy/tests-file.ts';
import type { PlannedTests } from '../../../shared/schemas/claims.ts';
import type { TestRunName } from '../../../shared/stages.ts';
import { readChangedFiles, whyUnsorted, type ChangedFile, type Version } from './changed-files.ts';
import { entryOf, treeOf, writeCommit } from './mixed-commit.ts';
import { findChangedTests, type ChangedTests } from './selection.ts';
import { mixerOf } from './shared-files.ts';
import { sourceChanges } from './source-change.ts';
import type { Source } from './sources.ts';

/** A change, divided into tests and code. */
export interface DividedChange {
  /** The commit that each run checks out. Runs with the same files have the same commit. */
  commits: Record<TestRunName, string>;
  /** The product's files in which a test could notice the change. */
  sources: ChangedFile[];
  /** Why the tests could not be told from the code. */
  problem: string | undefined;
  /** Set where running these files alone can stand for a run of all tests. */
  changedTests?: ChangedTests | undefined;
  /** The changed files that hold tests, before and after. */
  testSources: Record<'base' | 'head', Source[]>;
}

/** Adds to the mirror two commits that no ref names: each side's code with the other side's tests. */
export async function divideChange(
  mirror: Mirror,
  base: string,
  head: string,
  tests: PlannedTests,
): Promise<DividedChange> {
  const files = await readChangedFiles(mirror, base, head, tests);
  const withTests = files.filter(({ kind }) => kind !== 'code');
  const onHead = new Map<string, TreeEntry>();
  const onBase = new Map<string, TreeEntry>();
  for (const file of withTests) {
    // None of the base's tests can import a new helper, and if it is really code, it must stay.
    if (file.kind !== 'new helper') onHead.set(file.path, await mix(mirror, file, file.after, file.before));
    onBase.set(file.path, await mix(mirror, file, file.before, file.after));
  }
  const [baseTree, headTree, keptTree, newTree] = await Promise.all([
    treeOf(mirror, base),
    treeOf(mirror, head),
    treeOf(mirror, head, onHead),
    treeOf(mirror, base, onBase),
  ]);
  const commitOf = async (tree: string, parent: string): Promise<string> =>
    tree === headTree ? head : tree === baseTree ? base : writeCommit(mirror, tree, parent);
  // A Rust file that is added or removed is code, and may still define tests.
  const defining = files.filter(({ path, kind }) => kind !== 'code' || mixerOf(path));
  return {
    commits: {
      head,
      base,
      'base tests on head': await commitOf(keptTree, head),
      'head tests on base': await commitOf(newTree, base),
    },
    sources: await sourceChanges(files),
    problem: whyUnsorted(files),
    changedTests: suitesIn(tests).some(({ select, dir }) => select ?? dir)
      ? await findChangedTests(mirror, head, withTests)
      : undefined,
    testSources: {
      base: defining.flatMap(({ before }) => before.source ?? []),
      head: defining.flatMap(({ after }) => after.source ?? []),
    },
  };
}

/** For a comparison that runs only the head's tests and the base's, each on its own code. */
export function undividedChange(base: string, head: string): DividedChange {
  return {
    commits: { head, base, 'base tests on head': head, 'head tests on base': base },
    sources: [],
    problem: undefined,
    testSources: { base: [], head: [] },
  };
}

/** The file's entry with the code of one version and the tests of the other. */
async function mix(mirror: Mirror, file: ChangedFile, code: Version, tests: Version): Promise<TreeEntry> {
  if (file.kind !== 'shared' || !code.source || !tests.source) return tests.entry;
  const text = mixerOf(file.path)?.(code.source, tests.source) ?? '';
  return [code, tests].find(({ source }) => source?.text === text)?.entry ?? entryOf(mirror, text);
}
