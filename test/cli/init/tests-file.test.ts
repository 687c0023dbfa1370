import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../../../cli/init/project.ts';
import { starterFiles } from '../../../cli/init/starter-files.ts';
import { chooseToolchains } from '../../../cli/init/toolchains.ts';
import { TestsFile } from '../../../shared/policy/tests-file.ts';
import { TestRepository, type Files } from '../../support/git.ts';
import { TestHome } from '../../support/home.ts';

function plan(own: Files) {
  const { folder } = TestRepository.create(own);
  const project = new Project(folder);
  const files = starterFiles(project, chooseToolchains(project).used);
  const text = files['.outerlayer/tests.yaml'];
  const file = text === undefined ? undefined : TestsFile.parse(parse(text));
  return { ...file, files, prepare: files['.outerlayer/prepare.yaml'] };
}

const manifest = (script: string, others = {}) => JSON.stringify({ scripts: { test: script, ...others } });

test.each([
  ['vitest run', 'npm test -- --reporter=default --reporter=junit'],
  ['eslint . && c8 mocha test', 'npm test -- --no-bail --reporter xunit'],
  ['node --experimental-vm-modules node_modules/jest/bin/jest.js', 'npm test -- --reporters=default'],
  ['react-scripts test', 'CI=true npm test -- --reporters=default'],
  ['npm run lint && npm run unit', 'npm test -- -- --reporter=default'],
  ['npm run unit && npm run lint', 'npm run unit -- --reporter=default'],
  ['run-s -n unit lint', 'npm run unit -- --reporter=default'],
  ['npm-run-all -p "un*" lint', 'npm run unit -- --reporter=default'],
  ['pnpm run "/^un.*/"', 'npm run unit -- --reporter=default'],
  ['node --test test/*.js && eslint .', 'NODE_OPTIONS="$NODE_OPTIONS --test-reporter=junit'],
])('the flags for a report reach the tool of the script "%s"', (script, part) => {
  const scripts = { lint: 'eslint .', unit: 'vitest' };
  expect(plan({ 'package.json': manifest(script, scripts) }).command).toContain(part);
});

test.each([
  'ava',
  'jest && eslint .',
  'mocha a && mocha b',
  'NODE_OPTIONS=--no-warnings node --test',
  'npm run test',
  'echo jest',
  'eslint mocha',
])('the script "%s" gets no file, since it would write no whole report', (script) => {
  expect(plan({ 'package.json': manifest(script) }).command).toBeUndefined();
});

test.each([
  [
    'NODE_ENV=test nyc mocha --require test/env --check-leaks test/ test/more',
    /^NODE_ENV=test npx mocha --require test\/env --check-leaks --no-bail .* \{files\}$/,
  ],
  ['tsc && node --import tsx --test test/*.ts', / node --import tsx --test \{files\}$/],
  ['tape test/**/*.js', /^npx tape \{files\}$/],
  ['jest', /--runTestsByPath \{files\}$/],
])('the script "%s" gets a select that runs no other file', (script, select) => {
  expect(plan({ 'package.json': manifest(script) }).select).toMatch(select);
});

test('each workspace is a suite, and the check has the command of them all', () => {
  const { suites, command, files } = plan({
    'package.json': JSON.stringify({
      workspaces: ['packages/*'],
      scripts: { test: 'npm test --workspaces' },
    }),
    'packages/a/package.json': manifest('node --test a.test.js'),
    'packages/b/package.json': manifest('jest'),
    'packages/c/package.json': '{}',
    'examples/package.json': manifest('ava'),
  });
  expect(suites).toMatchObject(['packages/a', 'packages/b'].map((dir) => ({ name: dir, dir })));
  expect(parse(files['.outerlayer/validators/unit-tests.yaml']).run.command).toBe(command);
});

test("the prepare step installs a reporter, and the command does where the step is the project's own", () => {
  const files = { 'go.mod': '', 'a_test.go': '' };
  const [usual, own] = [plan(files), plan({ ...files, '.outerlayer/setup.sh': 'go mod download' })];
  expect([usual.prepare, usual.command, own.command].map((text) => text?.includes('go install'))).toEqual([
    true,
    false,
    true,
  ]);
});

test('a language without a report gets a check of its own, and the others their file', async () => {
  const { folder } = TestRepository.create({ 'go.mod': '', 'a_test.go': '', Gemfile: '', 'a_spec.rb': '' });

  const { stdout } = await new TestHome().cli('init', folder);

  expect(stdout).toMatch(/tests.yaml lacks a suite.* the tests of Gemfile\. The check other-tests/);
  expect(readFileSync(join(folder, '.outerlayer/tests.yaml'), 'utf8')).toContain('gotestsum');
  expect(readFileSync(join(folder, '.outerlayer/validators/other-tests.yaml'), 'utf8')).toContain(
    'bundle exec rake',
  );
});
