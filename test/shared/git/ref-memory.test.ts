import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { BRANCH_PREFIX, findRef, refsOf } from '../../../shared/git/refs.ts';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

function megabytesInUse() {
  collect();
  return process.memoryUsage().heapUsed / 1e6;
}

test.for([
  ['findRef', (list) => findRef(list, 'refs/heads/main')],
  ['refsOf', (list) => refsOf(list, BRANCH_PREFIX).get('main')],
] as const)('a commit from %s does not keep its list of refs in memory', ([, find]) => {
  const tags = `${'b'.repeat(40)} refs/tags/v1\n`.repeat(10_000);
  const before = megabytesInUse();
  // These lists have 54 MB in all.
  const commits = Array.from({ length: 100 }, (_, index) =>
    find(`${String(index).padStart(40, 'a')} refs/heads/main\n${tags}`),
  );
  expect(megabytesInUse() - before).toBeLessThan(10);
  expect(new Set(commits).size).toBe(100);
});
