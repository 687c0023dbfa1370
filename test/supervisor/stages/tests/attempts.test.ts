// Each report in `reports/retries/` is what the tool wrote, with folders, host names, stack frames and Java's properties
// changed or cut. `steady` passes, `flaky` fails its first attempt, `broken` fails every one, and `planned` is still to do.
// `leaks` and `db` fail in their tear-down, `net` in its set-up, and `gives_up` fails once and then skips itself.
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Mirror } from '../../../../shared/git/mirror.ts';
import { parseJunit } from '../../../../supervisor/stages/tests/junit.ts';
import { skipTodoTests } from '../../../../supervisor/stages/tests/todo-tests.ts';
import { temporaryFolder, TestRepository } from '../../../support/git.ts';

const read = (tool: string) =>
  parseJunit(readFileSync(new URL(`reports/retries/${tool}.xml`, import.meta.url), 'utf8'));

const PYTEST = {
  passed: ['test_steady'],
  flaky: ['test_flaky'],
  failed: ['test_broken', 'test_leaks', 'test_broken_and_leaks'],
  skipped: ['test_gives_up', 'test_planned'],
};

// These show only a test's last attempt: pytest-retry, Jest, Vitest, Mocha and CTest.
test.for<[string, string, Record<string, unknown[]>]>([
  ['pytest-rerunfailures', '--reruns 2', PYTEST],
  ['pytest-flaky', '--force-flaky --max-runs 3', PYTEST],
  [
    'pytest-retry',
    '--retries 2',
    { passed: ['test_steady', 'test_flaky'], failed: PYTEST.failed, skipped: PYTEST.skipped },
  ],
  [
    'gotestsum',
    '--rerun-fails=2',
    {
      passed: ['TestSteady', 'TestTable/steady'],
      flaky: ['TestFlaky', 'TestTable/flaky', 'TestTable', 'TestHalf/flaky'],
      failed: ['TestBroken', 'TestHalf/broken', 'TestHalf'],
    },
  ],
  ['nextest', 'retries = 2', { passed: ['steady'], flaky: ['flaky'], failed: ['broken'] }],
  [
    'surefire',
    'rerunFailingTestsCount=2',
    {
      passed: ['CartTest > steady'],
      flaky: ['CartTest > flaky', 'CartTest > flakyError'],
      failed: ['CartTest > broken'],
    },
  ],
  [
    'vitest',
    '--retry 2',
    {
      passed: ['steady', 'flaky', 'db > reads'],
      failed: ['broken', 'db', 'net'],
      skipped: ['planned', 'net > sends'],
    },
  ],
  [
    'mocha',
    '--retries 2',
    {
      passed: ['steady', 'flaky', 'db > reads'],
      failed: ['broken', 'db > "after all" hook for "reads"', 'net > "before all" hook for "sends"'],
      skipped: ['planned'],
    },
  ],
  [
    'ctest',
    '--repeat until-pass:2',
    {
      passed: ['steady', 'flaky'],
      failed: ['broken', 'hangs'],
      skipped: ['disabled', 'skipped', 'missing', 'needs_broken'],
    },
  ],
  [
    'googletest',
    '--gtest_output',
    {
      passed: ['Cart > Steady', 'Db > Reads'],
      failed: ['Cart > Broken', 'Cart > BrokenThenSkipped'],
      skipped: ['Cart > DISABLED_Off', 'Cart > Skipped', 'Net > Sends'],
    },
  ],
])('%s with %s gives each test once, and no pass that it did not earn', ([tool, , expected]) => {
  const found: Record<string, string[]> = {};
  for (const { name, status, isFlaky } of read(tool)) (found[isFlaky ? 'flaky' : status] ??= []).push(name);
  expect(found).toEqual(expected);
  expect(read(tool).find(({ name }) => /broken$/i.test(name))?.message).toContain('1 is not 2');
});

test("a todo test of Node's did not run, whether it passes or fails", () => {
  const planned = read('node').filter(({ name }) => name.startsWith('planned'));
  expect(planned.map(({ status }) => status)).toEqual(['skipped', 'skipped']);
});

test('a todo test that jest-junit lists like a pass is none', async () => {
  const repository = TestRepository.create({ 't/cart.test.js': "it('flaky', f);\nit.todo('planned');\n" });
  const mirror = await Mirror.open(temporaryFolder());
  await mirror.fetch({ url: repository.folder });
  const tests = read('jest');
  await skipTodoTests(mirror, repository.head(), tests);
  const passed = tests.filter(({ status }) => status === 'passed');
  expect(passed.map(({ name }) => name)).toEqual(['steady', 'flaky', 'db reads']);
});

test.for([
  ['<testcase name="a" status="fail"/>', 'failed'],
  ['<testcase name="a" status="pending"/>', 'skipped'],
  ['<testcase name="a" status="run" result="suppressed"/>', 'skipped'],
  ['<testcase name="a"><rerunFailure/></testcase>', 'failed'],
  ['<testcase name="a"><skipped/><error/></testcase>', 'failed'],
  ['<error message="The hook threw"/>', 'failed'],
])('%s is %s', ([entry, status]) => {
  expect(parseJunit(`<testsuite name="a">${entry}</testsuite>`)).toMatchObject([{ name: 'a', status }]);
});
