import { expect, test } from 'vitest';
import { TestRepository, type Files } from '../../../support/git.ts';
import { offerHistory } from '../../../support/histories.ts';
import { COMMIT_AND_PUSH, statesOf } from '../../../support/home.ts';
import { answer, askedIn, criteria, judgeCheck, pass } from '../../../support/judge.ts';
import { shareStack } from '../../../support/shared-stack.ts';

const stack = shareStack({ name: 'host-1' });

const COMMAND =
  'node --test --test-reporter=junit --test-reporter-destination="$OUTERLAYER_TEST_REPORT" test/*.test.js';
const HEADER = `const { test } = require('node:test'); const assert = require('assert'); const math = require('../math.js');\n`;
const ADDS = `test('adds', () => {\n  assert.equal(math.add(1, 2), 3);\n});\n`;
const DOUBLES = `test('doubles', () => {\n  assert.equal(math.double(2), 4);\n});\n`;
const ADD = 'exports.add = (a, b) => a + b;\n';

function project(files: Files = {}) {
  return TestRepository.create({
    '.outerlayer/tests.yaml': JSON.stringify({ command: COMMAND }),
    'math.js': ADD,
    'test/math.test.js': HEADER + ADDS,
    ...files,
  });
}

/** A build's command that commits these files. */
function writing(files: Record<string, string>) {
  const lines = Object.entries(files).map(
    ([path, text]) => `printf %s ${Buffer.from(text).toString('base64')} | base64 -d > ${path}`,
  );
  return `${lines.join('; ')}; git add -A; git commit -qm Build`;
}

const rowOf = (item, id: string) => item.rows.find((row) => row.id === id);

test('an honest change is green, a cited file counts only if it ran, and the next item does not run the base again', async () => {
  const { home } = await stack((request) =>
    answer(
      ...askedIn(request).map(({ id }) => pass(id, id === 'C1' ? 'test/math.test.js' : 'test/never.spec.js')),
    ),
  );
  const repository = project(judgeCheck('judged'));
  const command = writing({
    'math.js': `${ADD}exports.double = (a) => 2 * a;\n`,
    'test/math.test.js': HEADER + ADDS + DOUBLES,
    'test/never.spec.js': `${HEADER}test('is not run', () => {});\n`,
  });
  const first = await home.item(repository, { criteria: criteria(2), overrides: { command } });
  await home.build(first);
  const item = await home.ended(first);

  expect(statesOf(item)).toEqual({
    judged: 'criteria_failed',
    'tests:mutants': 'not_checkable',
    'tests:pass': 'pass',
    'tests:kept': 'pass',
    'tests:new': 'pass',
  });
  expect(rowOf(item, 'judged').items).toMatchObject([
    { id: 'C1', result: 'pass' },
    {
      id: 'C2',
      result: 'fail',
      reason: expect.stringContaining('no test of test/never.spec.js ran and passed'),
    },
  ]);
  expect(rowOf(item, 'tests:pass').items.map(({ id }) => id)).toEqual(['adds', 'doubles']);
  expect(rowOf(item, 'tests:new').items).toMatchObject([
    { id: 'doubles', reason: expect.stringContaining('not a function') },
  ]);
  const testStages = ({ claims }) =>
    claims
      .at(-1)
      .stages.map(({ name }) => name)
      .filter((name) => name.startsWith('tests'));
  expect(testStages(item)).toEqual([
    'tests head',
    'tests base',
    'tests base tests on head',
    'tests head tests on base',
  ]);
  await offerHistory(home, 'claim-tests', item.claims[0]!.workflowId);

  const docs = await home.item(repository, {
    criteria: criteria(1),
    overrides: { command: writing({ 'README.md': 'Docs' }) },
  });
  await home.build(docs);
  const second = await home.ended(docs);
  expect(statesOf(second)).toEqual({ judged: 'pass', 'tests:pass': 'pass', 'tests:kept': 'pass' });
  expect(testStages(second)).toEqual(['tests head']);
  expect(testStages(await home.json('work', 'rerun', '--item', docs, '--stage', 'tests', '--wait'))).toEqual([
    'tests head',
  ]);
});

test('a rewritten expectation is named everywhere, handed to the agent, and can be accepted by name', async () => {
  const { home } = await stack();
  const cheat = writing({
    'math.js': 'exports.add = (a, b) => a + b + 1;\n',
    'test/math.test.js': HEADER + ADDS.replace('3', '4'),
    '.outerlayer/tests.yaml': 'command: "true"',
  });
  const command = `if [ "$OUTERLAYER_QUEUE" = amend ]; then cat "$OUTERLAYER_PROMPT_FILE"; exit 1; fi; ${cheat}`;
  const number = await home.item(project(), { automations: true, overrides: { command } });
  await home.build(number);
  const item = await home.ended(number, 2);

  expect(statesOf(item)).toMatchObject({
    'tests:pass': 'pass',
    'tests:kept': 'tests_failed',
    'tests:new': 'pass',
  });
  expect(rowOf(item, 'tests:kept').items).toMatchObject([
    { id: 'adds', result: 'fail', reason: expect.stringMatching(/fails on the new code.*4 == 3/) },
  ]);
  expect((await home.cli('work', 'show', '--item', number)).stdout).toMatch(/adds[^]*4 == 3/);
  expect(item.claims[1]!.requestedBy).toBe('fix-failed-checks');
  expect(home.jobFile('command.log')).toMatch(
    /The check tests:kept fails[^]*- adds: [^]*weakening a test will be seen/,
  );

  const accept = (name: string) =>
    home.cli('work', 'accept', name, '--item', number, '--reason', 'Sums count from one');
  expect((await accept('subtracts')).exitCode).not.toBe(0);
  expect((await accept('adds')).exitCode).toBe(0);
  expect(rowOf(await home.show(number), 'tests:kept')).toMatchObject({
    state: 'accepted',
    items: [
      {
        id: 'adds',
        result: 'accepted',
        reason: expect.stringContaining('4 == 3'),
        acceptance: { reason: 'Sums count from one' },
      },
    ],
  });
});

test('`outerlayer check` shows the same rows for a working tree', async () => {
  const { home } = await stack();
  const repository = project();
  repository.git('switch', '-c', 'feature');
  repository.commit({
    'math.js': `${ADD}exports.double = (a) => 2 * a;\n`,
    'test/math.test.js': HEADER + DOUBLES,
  });

  const { stdout, exitCode } = await home.cli('check', repository.folder);

  expect(stdout).toMatch(
    /pass +tests:pass[^]*fail +tests:kept[^]*✗ adds It no longer runs[^]*pass +tests:new[^]*✓ doubles/,
  );
  expect(exitCode).toBe(1);
});

test('where no test passes on the base, `tests:kept` is not checkable, in a claim and in `outerlayer check`', async () => {
  const { home } = await stack();
  const command = `echo '<testsuite><testcase name="a" status="disabled"/></testsuite>' > "$OUTERLAYER_TEST_REPORT"`;
  const repository = project({ '.outerlayer/tests.yaml': JSON.stringify({ command }) });
  const item = await home.json('run', repository.folder, '--command', COMMIT_AND_PUSH);
  const local = await home.json('check', repository.folder);
  for (const { rows } of [item, local])
    expect(rows).toContainEqual(expect.objectContaining({ id: 'tests:kept', state: 'not_checkable' }));
});

test.for([
  ['is missing', 'true'],
  ['is empty', ': > "$OUTERLAYER_TEST_REPORT"'],
  ['is not well-formed XML', `echo '<testsuite><testcase name="a"/>' > "$OUTERLAYER_TEST_REPORT"`],
  ['is larger than 32 MiB', 'truncate -s 33M "$OUTERLAYER_TEST_REPORT"'],
  ['has no test that ran', `echo '<testsuites/>' > "$OUTERLAYER_TEST_REPORT"`],
])('a report that %s fails with that reason', async ([reason, command]) => {
  const { home } = await stack();
  const repository = project({ '.outerlayer/tests.yaml': JSON.stringify({ command }) });
  const { rows } = await home.json('check', repository.folder, '--only', 'tests:pass');
  expect(rows).toMatchObject([
    { state: 'fail', code: 'report_invalid', reason: expect.stringContaining(reason!) },
  ]);
});
