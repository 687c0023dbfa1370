import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../../../cli/init/project.ts';
import { starterFiles } from '../../../cli/init/starter-files.ts';
import { chooseToolchains } from '../../../cli/init/toolchains.ts';
import { TestRepository, type Files } from '../../support/git.ts';

function plan(own: Files) {
  const project = new Project(TestRepository.create(own).folder);
  const { used } = chooseToolchains(project);
  const files = starterFiles(project, used);
  const setup = files['.outerlayer/setup.sh']!;
  expect(spawnSync('sh', ['-n'], { input: setup, encoding: 'utf8' }).stderr).toBe('');
  return {
    setup,
    tests: parse(files['.outerlayer/tests.yaml']!),
    notes: used.flatMap(({ notes = [] }) => notes),
  };
}

const NODE = { 'package.json': '{ "scripts": { "test": "vitest" } }', 'a.test.js': '' };
const PYTHON = { 'requirements.txt': '', 'api/test_a.py': '' };

test.each(['.github', '.gitea'])(
  'a workflow in %s gives its variables and its build, and the rest is named',
  (folder) => {
    const workflow = `env: { TZ: "it's UTC", TOKEN: '\${{ secrets.TOKEN }}', FORCE_COLOR: 1 }
jobs:
  build:
    steps: [{ run: npm ci }, { run: npm run build }]
  test:
    needs: build
    strategy: { matrix: { node: [22, 24] } }
    services: { db: { image: 'mysql:8' } }
    steps:
      - { uses: actions/setup-node@v4, with: { node-version: '\${{ matrix.node }}' } }
      - run: |
          sudo apt-get install -y gettext
          npm run lint
      - run: npm test
      - run: npm run generate
`;
    const path = `${folder}/workflows/ci.yml`;
    const { setup, notes } = plan({ ...NODE, [path]: workflow });
    expect(setup).toContain(`set_variable 'TZ=it'\\''s UTC'\nnpm run build\n\n`);
    expect(setup).toMatch(/^#!\/usr\/bin\/env bash\n/);
    expect(notes).toEqual([
      `From the job test of ${path}: TZ; "npm run build".`,
      `Not carried over from the job test of ${path}: TOKEN; the service mysql:8; "sudo apt-get install -y gettext"; the version node 22, 24.`,
    ]);
    expect(plan({ ...NODE, [path]: `\ufeff${workflow.replaceAll('\n', '\r\n')}` }).setup).toBe(setup);
  },
);

test("a Compose file's database is started, migrated and tested in the step's folder", () => {
  const { setup, tests } = plan({
    ...PYTHON,
    '.env': 'NAME=shop',
    'compose.yml':
      'services: { db: { image: "postgres:18", environment: ["POSTGRES_DB=${NAME?}"] }, web: { image: redis } }',
    '.github/workflows/test.yml': `jobs:
  test:
    defaults: { run: { working-directory: api } }
    steps: [{ run: docker compose up -d db }, { run: uv run alembic upgrade head }, { run: uv run pytest }]`,
  });
  expect(setup).toMatch(/initdb[^]*createdb .* shop\n\(cd api && alembic upgrade head\)/);
  expect(setup).not.toContain('redis');
  expect(tests.suites).toMatchObject([{ dir: 'api' }]);
});

test("GitLab's service is reached on loopback", () => {
  const { setup } = plan({
    ...PYTHON,
    '.gitlab-ci.yml': `.python: { services: ['postgres:16'], variables: { POSTGRES_USER: app, URL: 'postgres://app@postgres:5432/app' } }
test: { extends: .python, script: [cd api, pytest] }`,
  });
  expect(setup).toMatch(/URL=postgres:\/\/app@localhost:5432\/app[^]*--username app/);
});

test.each([
  [
    '  sqlite: coverage run -a runtests.py {posargs}\n  pg: coverage run -a runtests.py --pg',
    'python runtests.py',
  ],
  ['{envpython} -Wd -m unittest {posargs:discover}', 'python -m unittest discover'],
  ['pytest {posargs}\n  python runtests.py', expect.stringContaining('python -m pytest')],
])("tox's commands %j give the tests' command", (commands, command) => {
  const { tests, setup } = plan({
    ...PYTHON,
    'tox.ini': `[testenv]\nsetenv = SETTINGS = a.b\ncommands = ${commands}\n`,
  });
  expect(tests.command).toEqual(command);
  expect(setup).toContain("set_variable 'SETTINGS=a.b'");
});

test.each(['jobs: [', 'jobs: { a: { steps: 1 } }', '- 1', 'a: &a [*a]'])(
  'the workflow %j is passed over',
  (text) => {
    expect(plan({ ...NODE, '.github/workflows/ci.yml': text, '.gitlab-ci.yml': text }).notes).toEqual([]);
  },
);

test.each([
  [
    'an action',
    { uses: 'someone/actions-setup-redis@v1' },
    'redis-server --daemonize yes --dir ~ --port 6379',
  ],
  ['docker run', { run: 'docker run -d --name redis -p 7000:6379 redis:7' }, '--dir ~ --port 7000'],
  ['docker run', { run: 'docker run -e POSTGRES_DB=shop -d postgres' }, '--username postgres shop'],
])('a server that %s starts is started', (_, step, line) => {
  const workflow = JSON.stringify({ jobs: { test: { steps: [step, { run: 'npm test' }] } } });
  expect(plan({ ...NODE, '.github/workflows/ci.yml': workflow }).setup).toContain(line);
});

test('test.yml comes before the workflows that only have the word in their name', () => {
  const workflow = (zone: string) => `{ env: { TZ: ${zone} }, jobs: { a: { steps: [run: npm test] } } }`;
  const { setup } = plan({
    ...NODE,
    '.github/workflows/test-old.yml': workflow('CET'),
    '.github/workflows/test.yml': workflow('UTC'),
  });
  expect(setup).toContain('TZ=UTC');
});

test("another repository's workflow is named, and a script shows the server", () => {
  const { setup, notes } = plan({
    'a.test.js': '',
    'package.json': JSON.stringify({
      scripts: { test: 'vitest', db: 'docker run -p 5433:5432 postgres:18' },
    }),
    '.github/workflows/ci.yml': 'jobs: { test: { uses: acme/ci/.github/workflows/node.yml@v6 } }',
  });
  expect(setup).toContain('-p 5433');
  expect(notes).toEqual([
    'From the scripts of package.json: a server for postgres:18.',
    'Not read, since they lie in another repository: acme/ci/.github/workflows/node.yml@v6.',
  ]);
});

test("a task runner's workspaces each get a suite", () => {
  const { tests } = plan({
    'package.json': JSON.stringify({ workspaces: ['a'], scripts: { test: 'turbo run test --parallel' } }),
    'a/package.json': NODE['package.json'],
    'a/a.test.js': '',
  });
  expect(tests.suites).toMatchObject([{ dir: 'a' }]);
});
