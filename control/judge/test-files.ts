import { readProofGlobs } from '../../shared/git/proof-globs.ts';
import { isTestFile } from '../../shared/judge/test-files.ts';
import type { Services } from '../services.ts';
import { readRepository } from '../store/repositories.ts';

/** The test files of a pushed commit: each one's git object, by path. */
export type TestFiles = Map<string, string>;

export async function readTestFiles(
  { db, mirrors, forge }: Services,
  factory: string,
  name: string,
  commit: string,
): Promise<TestFiles> {
  const repository = await readRepository(db, factory, name);
  const mirror = await mirrors.of(repository);
  if (!(await mirror.hasCommits([commit]))) await forge.branches(repository);
  const [files, globs] = await Promise.all([mirror.listFiles(commit), readProofGlobs(mirror, commit)]);
  const tests = files.filter(({ path, mode }) => mode.startsWith('100') && isTestFile(path, globs));
  return new Map(tests.map(({ path, object }) => [path, object]));
}

/** A judge names a file as it saw it, under its copy of the tree, and may add a line or a test's title. */
export function findTestFile(files: TestFiles, named: string): string | undefined {
  const path = named.replace(/^(?:\/outerlayer\/judge\/tree\/|\.\/)/, '');
  const bare = path.replace(/(?::\d|::|#| > ).*$/s, '');
  return [path, bare, bare.replace(/^tree\//, '')].find((candidate) => files.has(candidate));
}
