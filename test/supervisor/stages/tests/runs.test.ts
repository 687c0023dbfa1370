import { describe, expect, test, vi } from 'vitest';
import { HAS_MUTANTS } from '../../../../shared/evidence/mutants.ts';
import { TestsFile } from '../../../../shared/policy/tests-file.ts';
import { TEST_RUNS } from '../../../../shared/stages.ts';
import { CheckRunner } from '../../../../supervisor/stages/checks/runner.ts';
import { CheckSandboxes } from '../../../../supervisor/stages/checks/sandboxes.ts';
import { TestComparison } from '../../../../supervisor/stages/tests/comparison.ts';
import { temporaryFolder, TestRepository, type Files } from '../../../support/git.ts';
import { NAME, openLocalJob } from '../../../support/local-job.ts';
import { hasSystemProgram } from '../../../support/system-programs.ts';

/** One process for all files, so that they could affect each other. It prints TAP. */
const RUN = `node -e 'for (const file of process.argv.slice(1)) require(require("path").resolve(file))'`;
const JS = { command: `${RUN} test/*.test.js`, select: `${RUN} {files}` };

const testFile = (name: string, ...cases: [string, string][]) =>
  `const test = require('node:test'), assert = require('assert'), math = require('../math.js');
console.error('loaded ' + '${name}');\n${cases.map(([title, claim]) => `test('${title}', () => assert(${claim}));\n`).join('')}`;
const ADDS: [string, string] = ['adds', 'math.add(1, 2) === 3'];
const DOUBLES: [string, string] = ['doubles', 'math.double(2) === 4'];
const MATH = 'exports.add = (a, b) => a + b;\n';
const BASE = {
  'math.js': MATH,
  'test/add.test.js': testFile('add', ADDS),
  'test/other.test.js': testFile('other', ['adds zero', 'math.add(0, 0) === 0']),
};
const FEATURE = {
  'math.js': `${MATH}exports.double = (a) => 2 * a;\n`,
  'test/add.test.js': testFile('add', ADDS, DOUBLES),
};
const BROKEN = { 'math.js': 'exports.add = (a, b) => a + b + 1;\n' };

/** Compares a change with the repository's HEAD, and leaves it on the branch `change`. */
async function compare(
  repository: TestRepository,
  file: object,
  change: Files,
  { home = temporaryFolder(), checks = [] } = {},
) {
  let logs = '';
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((text) => ((logs += String(text)), true));
  const { context, prepared, close } = await openLocalJob(repository, {}, home);
  const base = repository.head();
  repository.git('switch', '--force-create', 'change');
  const head = repository.commit(change);
  const candidate = { [NAME]: { head, base, commit: head } };
  const comparison = await TestComparison.open(context, prepared, TestsFile.parse(file), candidate);
  for (const name of TEST_RUNS)
    if ((await comparison.run({ name, attempt: 1 })).runAgain) await comparison.run({ name, attempt: 2 });
  const { rows } = await comparison.results();
  const runner = new CheckRunner(context, new CheckSandboxes(context, prepared));
  const failures = [];
  for (const [at, command] of checks.entries())
    failures.push(
      (await runner.run({ name: `check-${at}`, command }, { candidate, writeInput: async () => {} })).failure
        ?.code,
    );
  await close();
  spy.mockRestore();
  repository.git('switch', 'main');
  const states = Object.values(rows).map(({ result, code }) => (code !== HAS_MUTANTS && code) || result);
  return { rows, states, failures, logs, loads: (name: string) => logs.split(`loaded ${name}\n`).length - 1 };
}

test('with select the whole suite runs once, for the check too, and that run serves the next change as its base', async () => {
  const [repository, home] = [TestRepository.create(BASE), temporaryFolder()];
  const first = await compare(repository, JS, FEATURE, { home, checks: [JS.command] });
  expect([first.states, first.failures, first.loads('other')], first.logs).toEqual([
    ['pass', 'pass', 'pass'],
    [undefined],
    2,
  ]);
  expect(first.rows['tests:kept']!.items!.map(({ id }) => id)).toEqual(['adds', 'adds zero']);

  repository.git('merge', '--squash', 'change');
  repository.commit({});
  const second = await compare(
    repository,
    JS,
    {
      'math.js': `${FEATURE['math.js']}exports.one = 1; // See one.test\n`,
      'test/one.test.js': testFile('one', ['is one', 'math.one === 1']),
    },
    { home },
  );
  expect([second.states, second.loads('other')]).toEqual([['pass', 'pass', 'pass'], 1]);
  expect(second.rows['tests:kept']!.items).toHaveLength(3);
});

describe('select changes no row of a change that', () => {
  const PASSES_ANYWAY = { ...FEATURE, 'test/add.test.js': testFile('add', ADDS, ['is there', 'math.add']) };
  const REWRITTEN = {
    'math.js': 'exports.add = (a, b) => a * b;\n',
    'test/add.test.js': testFile('add', ['adds', 'math.add(1, 2) === 2']),
  };
  test.for([
    ['rewrites an expectation', JS.select, {}, REWRITTEN, ['pass', 'tests_failed', 'pass']],
    [
      'does so where select runs another file',
      `${RUN} test/other.test.js; : {files}`,
      {},
      REWRITTEN,
      ['pass', 'tests_failed', 'pass'],
    ],
    [
      'deletes a test file',
      JS.select,
      {},
      { 'test/add.test.js': null },
      ['pass', 'tests_failed', 'no_source'],
    ],
    ['adds a test that passes anyway', JS.select, {}, PASSES_ANYWAY, ['pass', 'pass', 'no_new_test']],
    ['does so where select is broken', 'false {files}', {}, PASSES_ANYWAY, ['pass', 'pass', 'no_new_test']],
    [
      "patches the code for other files' tests",
      JS.select,
      {},
      { ...BROKEN, 'test/a.test.js': `${testFile('a', ['is', 'true'])}math.add = (a, b) => a + b;\n` },
      ['pass', 'tests_failed', 'no_new_test'],
    ],
    [
      'alters a test file that another imports',
      JS.select,
      {
        'test/add.test.js': `${testFile('add', ['is', 'true'])}module.exports = {\n  sum: 3,\n};\n`,
        'test/other.test.js': testFile('other', ['adds', 'math.add(1, 2) === require("./add.test").sum']),
      },
      {
        ...BROKEN,
        'test/add.test.js': `${testFile('add', ['is', 'true'])}module.exports = {\n  sum: 4,\n};\n`,
      },
      ['pass', 'tests_failed', 'pass'],
    ],
  ] as const)('%s', async ([, select, base, change, expected]) => {
    const { states, logs } = await compare(
      TestRepository.create({ ...BASE, ...base }),
      { ...JS, select },
      change,
    );
    expect(states, logs).toEqual(expected);
  });
});

test("a check takes the tests' failure, and a later one still finds the files that they write", async () => {
  const command = `touch coverage; ${JS.command}`;
  const { failures } = await compare(TestRepository.create(BASE), { command }, BROKEN, {
    checks: [command, 'test -e coverage'],
  });
  expect(failures).toEqual(['exit_status', undefined]);
});

describe.skipIf(!hasSystemProgram('python3', 'python3-venv'))('of several suites', () => {
  const suites = [
    { name: 'web', dir: 'web', ...JS },
    { name: 'api', dir: 'api', command: 'python3 -m unittest' },
  ];
  const API = `import unittest, sys
print("loaded" + " api", file=sys.stderr)
class Rates(unittest.TestCase):
    def test_each(self):
        for rate in open("rates").read().split():
            with self.subTest(rate): self.assertEqual(rate, "1")
    @unittest.skip("later")
    def test_later(self): pass
`;
  const inWeb = (files: Files) =>
    Object.fromEntries(Object.entries(files).map(([path, text]) => [`web/${path}`, text]));
  const project = (more = {}) =>
    TestRepository.create({ ...inWeb(BASE), 'api/test_api.py': API, 'api/rates': '1 1', ...more });

  test('one proves the change, and the other runs only at the head and on the base', async () => {
    const { states, rows, loads } = await compare(project(), { suites }, inWeb(FEATURE));
    expect([states, loads('api')]).toEqual([['pass', 'pass', 'pass'], 2]);
    expect(rows['tests:pass']!.reason).toBe('web: 3 tests passed. api: 1 test passed, and 1 did not run.');
  });

  test("a failure names its suite and its cause, and hides no other suite's crash", async () => {
    const { rows } = await compare(
      project(),
      { suites },
      { 'api/rates': '1 2', 'web/math.js': 'process.exit(3)' },
    );
    expect(rows['tests:pass']).toMatchObject({
      code: 'report_invalid',
      reason: expect.stringMatching(/^web: .*status 3/),
    });
    expect(rows['tests:pass']!.items![0]).toMatchObject({
      id: 'Rates > test_each',
      title: 'api: test_api.Rates',
      reason: expect.stringContaining("AssertionError: '2' != '1'"),
    });
  });
});

test('the tests can commit in a repository of their own', async () => {
  const command = `(cd $(mktemp -d) && git init -q && git commit -q --allow-empty -m Test) && ${JS.command}`;
  expect((await compare(TestRepository.create(BASE), { command }, { 'notes.md': '' })).states[0]).toBe(
    'pass',
  );
});
