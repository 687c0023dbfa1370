import { excerpt } from '../../../shared/documents/problem.ts';
import type { TreeEntry } from '../../../shared/git/files.ts';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { isSourceFile } from '../../../shared/judge/test-files.ts';
import { isUsualTestPath, listedSorter } from '../../../shared/policy/test-paths.ts';
import { commandsIn } from '../../../shared/policy/tests-file.ts';
import type { PlannedTests } from '../../../shared/schemas/claims.ts';
import { diffTrees, SUBMODULE } from '../../checkout/diff-trees.ts';
import { ABSENT } from './mixed-commit.ts';
import { findImportedByProduct } from './product-imports.ts';
import { mixerOf } from './shared-files.ts';
import { readSources, type Source } from './sources.ts';
import { findTestScripts } from './test-scripts.ts';

const MAX_FILE_MIB = 16;
/** For the changed files of one commit. */
const MAX_TOTAL_MIB = 128;
/** No file system takes a longer one, so it is not worth matching against globs. */
const MAX_PATH_LENGTH = 4096;
/** The manifests that can steer the base's tests by being added or removed. */
const STEERING = /(^|\/)(pyproject\.toml|setup\.cfg)$|^package\.json$/;

/** The languages in which a file's imports can show it to be a helper of the tests. */
const MAY_BE_HELPER = /\.(go|py|[cm]?[jt]sx?)$/;

export interface Version {
  entry: TreeEntry;
  /** Empty for a file that is absent. Undefined for one that is too large, or neither source nor a manifest. */
  source: Source | undefined;
}

export interface ChangedFile {
  path: string;
  /** A `shared` file holds both code and tests. A `new helper` is an added file that imports the test framework. An `unread` one is too large to tell. */
  kind: 'code' | 'tests' | 'shared' | 'new helper' | 'unread';
  before: Version;
  after: Version;
}

/** The files that differ between two commits. Whether a file of the base is code or tests, the base alone decides. */
export async function readChangedFiles(
  mirror: Mirror,
  base: string,
  head: string,
  tests: PlannedTests,
): Promise<ChangedFile[]> {
  const [differences, scripts] = await Promise.all([
    diffTrees(mirror, base, head),
    findTestScripts(mirror, base, commandsIn(tests).join('\n')),
  ]);
  const changed = differences.filter(({ path }) => path.length <= MAX_PATH_LENGTH);
  const readable = changed.map(({ path }) => path).filter((path) => isSourceFile(path) || mixerOf(path));
  const read = async (commit: string, side: 'before' | 'after'): Promise<Map<string, Source>> => {
    const contents = await mirror.readFiles(
      commit,
      readable,
      MAX_FILE_MIB * 2 ** 20,
      MAX_TOTAL_MIB * 2 ** 20,
    );
    const texts = changed.flatMap(({ path, [side]: { mode } }) => {
      const text = mode === ABSENT || mode === SUBMODULE ? '' : contents.get(path)?.toString();
      return text === undefined ? [] : { path, text };
    });
    return new Map((await readSources(texts)).flatMap((source) => (source ? [[source.path, source]] : [])));
  };
  const [old, current] = await Promise.all([read(base, 'before'), read(head, 'after')]);
  const listed = listedSorter(tests.paths);
  const looksLikeTests = (path: string): boolean => isUsualTestPath(path) || scripts.has(path);
  const files = changed.map(({ path, ...entries }): ChangedFile => {
    const before = { entry: entries.before, source: old.get(path) };
    const after = { entry: entries.after, source: current.get(path) };
    const side = listed(path) ?? (looksLikeTests(path) || before.source?.isHelper ? 'tests' : undefined);
    return { path, before, after, kind: side ?? kindByContent(path, before, after) };
  });

  const guessed = files.filter(({ path, kind }) => kind === 'tests' && !listed(path));
  const imported = await findImportedByProduct(
    mirror,
    base,
    guessed.map(({ path }) => path),
    (path, isHelper) => (listed(path) ?? (isHelper || looksLikeTests(path) ? 'tests' : 'code')) === 'code',
  );
  return files.map((file) => (imported.has(file.path) ? { ...file, kind: 'code' } : file));
}

/** Why no comparison can be trusted, if so. */
export function whyUnsorted(files: ChangedFile[]): string | undefined {
  const unread = files.find(({ kind }) => kind === 'unread');
  return (
    unread &&
    `${excerpt(unread.path, 300)} is too large to tell its tests from its code: the limits are ${MAX_FILE_MIB} MiB for a file, ${MAX_TOTAL_MIB} MiB for a change, and a minute of parsing. Name it in the "paths" of tests.yaml, with a leading "!" if it is code.`
  );
}

function kindByContent(path: string, before: Version, after: Version): ChangedFile['kind'] {
  const [isAdded, isRemoved] = [before.entry.mode === ABSENT, after.entry.mode === ABSENT];
  if (!before.source && MAY_BE_HELPER.test(path)) return 'unread';
  if (!mixerOf(path)) return isAdded && after.source?.isHelper ? 'new helper' : 'code';
  if ((isAdded || isRemoved) && !STEERING.test(path)) return 'code';
  return before.source && after.source ? 'shared' : 'unread';
}
