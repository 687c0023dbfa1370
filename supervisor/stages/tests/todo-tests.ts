import type { Mirror } from '../../../shared/git/mirror.ts';
import { isTestFile } from '../../../shared/judge/test-files.ts';
import { batchesOf } from '../../checkout/export-tree.ts';
import { byTitle, declaredTests } from './declared-tests.ts';
import type { TestCase } from './junit.ts';

/** jest-junit lists a `test.todo` like a pass, so the commit's source has to tell the two apart. */
export async function skipTodoTests(mirror: Mirror, commit: string, tests: TestCase[]): Promise<void> {
  const doubtful = byTitle(tests.filter(({ mayBeTodo }) => mayBeTodo));
  if (doubtful.size === 0) return;
  const files = (await mirror.listFiles(commit)).filter(({ path }) => isTestFile(path, []));
  for (const batch of batchesOf(files)) {
    const paths = batch.map(({ path }) => path);
    for (const [path, bytes] of await mirror.readFiles(commit, paths, Infinity)) {
      const todo = declaredTests(path, bytes.toString()).filter(({ isTodo }) => isTodo);
      for (const test of todo.flatMap(({ title }) => doubtful.get(title) ?? [])) test.status = 'skipped';
    }
  }
}
