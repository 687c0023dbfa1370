import { expect, test } from 'vitest';
import { renderComment } from '../../../shared/evidence/comment.ts';
import { TestRepository } from '../../support/git.ts';
import { TestHome } from '../../support/home.ts';

const home = () => new TestHome({ runner: { isolation: 'builtin:bubblewrap' } });
const project = (test: string, more = {}) =>
  TestRepository.create({
    'package.json': JSON.stringify({
      scripts: { test: 'node --test', build: 'echo Error: no compiler; false' },
    }),
    'a.test.js': `require('node:test')('works', () => { ${test} });`,
    ...more,
  });

test.each([
  ['', 0, /✓ pass +unit-tests.*\n✓ pass +tests:pass[^]*Commit these files/],
  ['throw new Error("no")', 1, /✗ fail +tests:pass.*\n +✗ works no/],
])('`init --try` on the test "%s" exits %i', async (body, status, shown) => {
  const { stdout, exitCode } = await home().cli('init', '--try', project(body).folder);
  expect([exitCode, stdout]).toEqual([status, expect.stringMatching(shown)]);
});

test('a set-up that fails is its one cause, with its output and the runtime that is wrong', async () => {
  const { folder } = project('', {
    '.nvmrc': 'v4.9\n',
    '.github/workflows/ci.yml': 'jobs: { test: { steps: [{ run: npm run build }, { run: npm test }] } }',
  });
  const { stdout, stderr, exitCode } = await home().cli('init', '--try', '--json', folder);
  expect(stderr).toContain('no compiler');
  expect([exitCode, JSON.parse(stdout).rows]).toMatchObject([
    1,
    [
      {
        reason: expect.stringMatching(/setup.sh.*\.nvmrc asks for Node 4, and the sandbox has \d\d\./),
      },
    ],
  ]);
});

test.each([
  ['.outerlayer/prepare.yaml', 'run: echo no such package; false', 'prepare.log'],
  ['.outerlayer/setup.sh', 'echo no such package; false', 'setup.log'],
])("a claim's failing %s is its only row, in the terminal and the comment", async (path, text, log) => {
  const own = home();
  const { folder } = TestRepository.create({ [path]: text, '.outerlayer/tests.yaml': 'command: npm test' });
  const { stdout } = await own.cli('run', folder, '--command', 'true');
  const item = await own.json('work', 'show', '--item', 1);
  expect(item.rows).toMatchObject([{ id: 'build:outcome', code: 'environment_failed', log }]);
  for (const shown of [stdout, renderComment(item)])
    expect(shown).toMatch(/sandbox can be set up(?=[^]*no such package)[^]*outerlayer check/);
});
