import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { Project } from '../../../cli/init/project.ts';
import { runnerNeeds } from '../../../cli/init/runner-needs.ts';
import { starterFiles, testCommand } from '../../../cli/init/starter-files.ts';
import { chooseToolchains } from '../../../cli/init/toolchains.ts';
import { PREPARE_FUNCTIONS } from '../../../shared/prepare/functions.ts';
import { PrepareFile } from '../../../shared/prepare/prepare-file.ts';
import { matchesGlobs, ProofsFile } from '../../../shared/proofs/proofs-file.ts';
import { temporaryFolder, TestRepository, type Files } from '../../support/git.ts';
import { TestHome } from '../../support/home.ts';

// That the scripts install and pass is shown in test/toolchains. These are the choices between them.

function planOf(folder: string) {
  const project = new Project(folder);
  const { used } = chooseToolchains(project);
  const files = starterFiles(project, used);
  const script = PrepareFile.parse(parse(files['.outerlayer/prepare.yaml']!)).run;
  const setup = files['.outerlayer/setup.sh']!;
  for (const input of [script, setup])
    expect(spawnSync('sh', ['-n'], { input, encoding: 'utf8' })).toMatchObject({ status: 0, stderr: '' });
  const proofs = files['.outerlayer-proofs.yaml'];
  const runners = proofs === undefined ? [] : ProofsFile.parse(parse(proofs)).runners;
  return {
    script,
    setup,
    test: testCommand(used),
    hosts: runnerNeeds(project, used).entries,
    proofOf: (path: string) => runners.find(({ glob }) => matchesGlobs([glob])(path))?.command,
  };
}

const plan = (files: Files) => planOf(TestRepository.create(files).folder);
const withScript = (script: string) => JSON.stringify({ scripts: { test: script } });

describe('the languages', () => {
  const go = { 'go.mod': 'module a', 'a_test.go': '' };
  const node = { 'package.json': withScript('vitest'), 'web/a.test.ts': '' };

  test.each([
    [
      'Go with a package.json for tooling',
      { ...go, 'package.json': withScript('prettier -c .') },
      'go test ./...',
    ],
    ['Node with Python for its docs', { ...node, 'requirements.txt': 'mkdocs' }, 'npm test'],
    ['tests in both', { ...go, ...node }, 'go test ./... && npm test'],
    ['no tests yet', { 'go.mod': '', 'a.go': '', 'package.json': '{}' }, 'go test ./...'],
    [
      'a Python extension in Rust',
      { 'Cargo.toml': 'pyo3 = "1"', 'pyproject.toml': '[tool.maturin]', 'test_a.py': '' },
      'python -m pytest',
    ],
    ['Django', { 'manage.py': '', 'requirements.txt': 'django', 'a/tests.py': '' }, 'python manage.py test'],
    [
      "npm's placeholder",
      { 'package.json': withScript('echo "Error: no test specified" && exit 1') },
      undefined,
    ],
    [
      'workspaces with no script at the root',
      { 'package.json': '{ "workspaces": ["a"] }' },
      'npm test --workspaces --if-present',
    ],
    [
      'projects one folder down',
      { 'api/go.mod': '', 'api/a_test.go': '', 'examples/go.mod': '', 'examples/a_test.go': '' },
      '(cd ./api && go test ./...)',
    ],
  ])('%s', (_, files, command) => {
    expect(plan(files).test).toBe(command);
  });
});

test('a lock file that git ignores is not relied on, and a folder outside git is read too', () => {
  const { folder } = TestRepository.create({ 'Cargo.toml': '', '.gitignore': 'Cargo.lock' });
  const outside = temporaryFolder();
  for (const root of [folder, outside]) writeFileSync(join(root, 'Cargo.lock'), '');

  expect(planOf(folder).test).toBe('cargo test --workspace');
  expect(planOf(outside).test).toBe('cargo test --workspace --locked');
});

test.each([
  ['pnpm-lock.yaml', "lockfileVersion: '6.0'\n", 'use_node_tool pnpm pnpm 8\n'],
  ['yarn.lock', '__metadata:\n  version: 6\n', '@yarnpkg/cli-dist 3\n'],
  ['pyproject.toml', '[project]\nrequires-python = "<4,>=3.13"\n', 'use_python 3.13 3.13\n'],
  ['pom.xml', '<project><java.version>21</java.version>\n</project>', 'install_runtime java@temurin-21\n'],
  ['package.json', '{\n"packageManager": "pnpm@9.0.0"\n}', 'pnpm install\n'],
])('%s decides the version of its tool, also with a BOM and CRLF', (path, text, line) => {
  const { script } = plan({ [path]: text });
  expect(script).toContain(line);
  expect(plan({ [path]: `\ufeff${text.replaceAll('\n', '\r\n')}` }).script).toBe(script);
});

test("tox's plain dependencies are installed where nothing else names those of the tests", () => {
  const tox = '[testenv]\ndeps =\n  pytest>=7 # runner\n  py38: old\n  -r{toxinidir}/x\ncommands = pytest\n';
  expect(plan({ 'setup.py': '', 'tox.ini': tox }).script).toContain("install 'pytest>=7'\n");
});

test.each([
  ['a pure package', { 'pyproject.toml': '[build-system]\n[project.scripts]\na = "a:main"' }, false],
  ['requirements', { 'requirements.txt': '-r requirements/base.txt\nflask>=3' }, false],
  ['an extension', { 'setup.py': 'setup(ext_modules=[a])' }, true],
  ['a generated version', { 'pyproject.toml': '[build-system]\nrequires = ["hatch-vcs"]' }, true],
  ['a local package', { 'requirements.txt': 'libs/common' }, true],
])(
  "Python's setup script installs again only what is made from the project's code: %s",
  (_, files, again) => {
    expect(plan(files).setup.includes('pip install')).toBe(again);
  },
);

test("the prepare step drops what it built, and keeps dependencies and a recipe's files", () => {
  const { folder } = TestRepository.create({
    'package.json': '{}',
    '.devcontainer.json': '{ "onCreateCommand": "make tools" }',
  });
  const npm = 'npm() { mkdir -p out a/node_modules; touch out/a.js a/b.js a/node_modules/c.js; }';
  const line = `mkdir tools; touch tools/lint; ${npm}\n${Object.values(PREPARE_FUNCTIONS).join('\n')}\n${planOf(folder).script}git ls-files --others`;

  const { stdout } = spawnSync('sh', ['-ec', line], { cwd: folder, encoding: 'utf8' });

  expect(stdout).toBe('a/node_modules/c.js\ntools/lint\n');
});

test.each([
  [{ '.outerlayer/setup.sh': 'npm ci' }, []],
  [{ '.outerlayer/prepare.yml': 'run: npm ci' }, ['.outerlayer/prepare.yml']],
])('a project that installs itself gets no second install: %j', (own, paths) => {
  const project = new Project(TestRepository.create({ 'package.json': '{}', ...own }).folder);
  const files = starterFiles(project, chooseToolchains(project).used);
  expect(Object.keys(files).filter((path) => path.includes('prepare'))).toEqual(paths);
});

test('the hosts are the presets, and those that the files name', () => {
  const lock = '{\n"resolved": "https://npm.example.com/a.tgz",\n"url": "https://sponsors.example.com"\n}';
  const npmrc =
    '@acme:registry=https://user:secret@acme.example.com:8443/\n# registry=https://old.example.com';
  expect(plan({ 'package-lock.json': lock, '.npmrc': npmrc, '.nvmrc': '22' }).hosts).toEqual([
    'preset:npm',
    'preset:mise',
    'acme.example.com:8443',
    'npm.example.com',
  ]);
  expect(plan({ 'requirements.txt': '--extra-index-url https://pypi.example.com/simple' }).hosts).toEqual([
    'preset:pypi',
    'preset:mise',
    'pypi.example.com',
  ]);
});

test('a proof runs its own files where the test script can take them, and else every test', () => {
  const proofOf = (script: string, path: string) =>
    plan({ 'package.json': withScript(script) }).proofOf(path);
  expect(proofOf('vitest run', 'src/a.test.tsx')).toBe('npm test -- {files}');
  expect(proofOf('eslint . && mocha', 'test/a.js')).toBe('npm test');
  expect(proofOf('vitest run', 'src/a.ts')).toBeUndefined();
});

test('a manifest that cannot be read is named, and nothing is written', async () => {
  const repository = TestRepository.create({ 'pyproject.toml': '[project\n' });

  const { exitCode, stderr } = await new TestHome().cli('init', repository.folder);

  expect(exitCode).toBe(2);
  expect(stderr).toContain('pyproject.toml cannot be read');
  expect(repository.git('status', '--porcelain')).toBe('');
});
