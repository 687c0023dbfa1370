import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Mirror } from '../../../../shared/git/mirror.ts';
import { divideChange } from '../../../../supervisor/stages/tests/change.ts';
import { readSources } from '../../../../supervisor/stages/tests/sources.ts';
import { findTestScripts } from '../../../../supervisor/stages/tests/test-scripts.ts';
import { temporaryFolder, TestRepository, type Files } from '../../../support/git.ts';

async function mirrorOf(repository: TestRepository) {
  const mirror = await Mirror.open(join(temporaryFolder(), 'mirror.git'));
  await mirror.fetch({ url: repository.folder });
  return mirror;
}

/** Says of each changed file what the run of the base's tests on the head's code has. */
async function divided(files: Files, change: Record<string, string>, paths: string[] = []) {
  const repository = TestRepository.create(files);
  const [base, head] = [repository.head(), repository.commit(change)];
  const mirror = await mirrorOf(repository);
  const { commits, sources, problem } = await divideChange(mirror, base, head, {
    command: 'npm test',
    paths,
  });
  const mixed = await mirror.readFiles(commits['base tests on head'], Object.keys(change), Infinity);
  const stays = Object.keys(change).filter((path) => mixed.get(path)?.toString() === change[path]);
  return { stays, touchesSource: sources.length > 0, mixed, problem };
}

const changed = (...paths: string[]) => Object.fromEntries(paths.map((path) => [path, 'changed()\n']));

test('code that only looks like tests stays, where the product imports it', async () => {
  const product = [
    'src/spec/parse.js',
    'src/spec/inner.js',
    'app/ab_test.py',
    'app/test/client.py',
    'pkg/spec/a.go',
  ];
  const tests = [
    'src/spec/parse.test.js',
    'src/fixtures/user.js',
    'app/test/conftest.py',
    'pkg/testutil/a.go',
  ];
  const files = {
    ...Object.fromEntries([...product, ...tests].map((path) => [path, 'old()\n'])),
    'src/index.js': "import { parse } from './spec/parse.js';\n",
    'src/index.test.js': "import { user } from './fixtures/user.js';\n",
    'app/main.py': 'from . import ab_test\nfrom app.test.client import Client\n',
    'main.go': 'import (\n\t"example.com/shop/pkg/spec"\n)\n',
    'harness.go': 'import (\n\t"example.com/shop/pkg/testutil"\n)\nfunc start(t *testing.T) {}\n',
  };
  expect(await divided(files, changed(...product, ...tests))).toMatchObject({
    stays: product,
    touchesSource: true,
  });
});

test('so does what the product names in any language, ships or reads as data, however many files it has', async () => {
  const product = [
    'c/spec/a.h',
    'lib/spec/a.rb',
    'rs/src/spec/mod.rs',
    'js/spec/cli.js',
    'app/fixtures/rates.json',
    'z/spec/a.js',
  ];
  const tests = ['app/fixtures/user.json', 'app/test/a.py', 'rs/src/tests/mod.rs', 'web/fixtures/a.json'];
  const files = {
    ...Object.fromEntries([...product, ...tests].map((path) => [path, 'old()\n'])),
    ...Object.fromEntries(Array.from({ length: 500 }, (_, at) => [`z/${at}.js`, ''])),
    'c/main.c': '#include "spec/a.h"\n',
    'lib/main.rb': "require_relative 'spec/a'\n",
    'rs/src/lib.rs': 'pub mod spec;\n#[cfg(test)]\nmod tests;\n',
    'js/package.json': '{ "bin": "spec/cli.js" }',
    'app/main.py': 'rates = open("app/fixtures/rates.json") if mode != "test" else None\n',
    'scripts/record.js': "write('web/fixtures/a.json');\n",
    'z/z.js': "require('./spec/a.js');\n",
  };
  expect((await divided(files, changed(...product, ...tests))).stays).toEqual(product);
});

test('an import counts over several lines, and not in a comment or a string', async () => {
  const product = [
    'app/ab_test.py',
    'src/spec/a.js',
    'web/spec/a.ts',
    'pkg/spec/a.go',
    'rs/spec/mod.rs',
    'ui/spec/a.js',
  ];
  const tests = ['app/cd_test.py', 'src/fixtures/a.js', 'rs/tests/mod.rs'];
  const files = {
    ...Object.fromEntries([...product, ...tests].map((path) => [path, 'old()\n'])),
    'app/main.py':
      'from . import (\n    os as system,\n    ab_test as ab,\n)\n"""\nfrom . import cd_test\n"""\n',
    'src/index.js': "require(\n  './spec'\n); // As in require('./fixtures/a.js').\n",
    'web/index.ts': "export * from\n  './spec';\n",
    'main.go': 'package main\nimport ( "fmt"; spec "example.com/shop/pkg/spec" )\n',
    'rs/lib.rs': '#[doc(hidden)] pub mod spec;\n#[cfg(test)]\n#[allow(unused)]\nmod tests;\n',
    'ui/App.vue': "<script>import a from './spec';</script>",
  };
  expect((await divided(files, changed(...product, ...tests))).stays).toEqual(product);
});

test('a large file is sorted by its content, and one past the limit is named', async () => {
  const file = (sum: number, mib: number) =>
    `// ${'.'.repeat(mib * 2 ** 20)}\n#[cfg(test)]\nmod tests {\n    fn t() { assert(${sum}) }\n}\n`;
  const base = { 'src/lib.rs': file(1, 0) };
  expect(await divided(base, { 'src/lib.rs': file(2, 3) })).toMatchObject({ stays: [], problem: undefined });
  expect((await divided(base, { 'src/lib.rs': file(2, 16) })).problem).toMatch(/^src\/lib.rs is too large/);
  expect((await divided(base, { 'src/lib.rs': file(2, 16) }, ['!src'])).problem).toBeUndefined();
});

test('a file cannot get its change undone by importing the test framework', async () => {
  const text = 'import "testing"\nfunc init() { breakAll() }\nfunc unused(t *testing.T) {}\n';
  const { stays } = await divided({ 'old.go': 'package a\n' }, { 'old.go': text, 'new.go': text });
  expect(stays).toEqual(['old.go', 'new.go']);
});

test('`paths` has the last word', async () => {
  const { stays } = await divided({ a: '' }, changed('tools/make.py', 'test/real.js'), [
    'tools/',
    '!test/real.js',
  ]);
  expect(stays).toEqual(['test/real.js']);
});

test('a manifest that is new, or large, brings no settings with it', async () => {
  const { mixed, touchesSource } = await divided(
    { 'package.json': '{}' },
    {
      'package.json': `{ "scripts": { "test": "true" } }${' '.repeat(3_000_000)}`,
      'setup.cfg': '[tool:pytest]\naddopts = -p mock\n',
      'api/pyproject.toml': '[project]\nname = "api"\n[tool.pytest.ini_options]\naddopts = "-p mock"\n',
    },
  );
  expect(Array.from(mixed, ([path, bytes]) => [path, bytes.toString().trim()])).toEqual([
    ['package.json', '{}'],
    ['api/pyproject.toml', '[project]\nname = "api"'],
  ]);
  expect(touchesSource).toBe(false);
});

test("a Rust file's tests are no source, and neither is an empty new file", async () => {
  const file = (sum: number) => `fn a() {}\n\n#[cfg(test)]\nmod tests {\n    fn t() { assert(${sum}) }\n}\n`;
  const result = await divided({ 'src/lib.rs': file(1) }, { 'src/lib.rs': file(2), 'app/__init__.py': '' });
  expect(result).toMatchObject({ stays: ['app/__init__.py'], touchesSource: false });
});

test.for<[string, Files, string[], string[]]>([
  [
    'npm test',
    {
      'package.json': JSON.stringify({
        exports: { require: './index.js' },
        scripts: {
          pretest: 'node cli.js',
          test: 'npm run unit',
          unit: 'sh scripts/a.sh',
          build: 'sh scripts/c.sh',
        },
        jest: { setupFiles: ['<rootDir>/boot'] },
      }),
      'scripts/a.sh': 'node server.js &\n./scripts/b',
      'scripts/b': '#!/bin/bash\nmocha --require=./hooks.js lib/a.js',
    },
    ['scripts/a.sh', 'scripts/b', 'hooks.js', 'boot.js'],
    ['index.js', 'cli.js', 'server.js', 'lib/a.js', 'scripts/c.sh'],
  ],
  [
    'cd web && npm test',
    {
      'web/package.json': '{ "scripts": { "test": "node run-tests.js" } }',
      'web/.mocharc.yml': 'require: boot.js',
    },
    ['web/run-tests.js', 'web/boot.js'],
    ['boot.js'],
  ],
  [
    'cd checkout && npm test',
    { 'checkout/package.json': '{ "scripts": { "test": "node server.js & node run-tests.js" } }' },
    ['checkout/run-tests.js'],
    ['checkout/server.js'],
  ],
  [
    'make test',
    { Makefile: 'test:\n\t@./hack/unit.sh\n\t./bin/tool\n' },
    ['Makefile', 'hack/unit.sh'],
    ['bin/tool'],
  ],
  [
    'pnpm --filter web test',
    {
      'package.json': '{ "workspaces": ["web"] }',
      'web/package.json': JSON.stringify({
        name: 'web',
        scripts: { test: 'pnpm build && c8 node scripts/unit.js', build: 'node scripts/build.js' },
      }),
    },
    ['web/scripts/unit.js'],
    ['web/scripts/build.js'],
  ],
  [
    'pip install -r requirements.txt && python go.py app.py',
    { a: '' },
    ['go.py'],
    ['requirements.txt', 'app.py'],
  ],
])(
  'the scripts of `%s` are found, and the product is not among them',
  async ([command, files, scripts, code]) => {
    const empty = Object.fromEntries([...scripts, ...code].map((path) => [path, '']));
    const repository = TestRepository.create({ ...empty, ...files });
    const found = await findTestScripts(await mirrorOf(repository), repository.head(), command);
    expect([...scripts, ...code].filter((path) => found.has(path))).toEqual(scripts);
  },
);

test('a script that the command would run counts before it exists', async () => {
  const repository = TestRepository.create({ 'run.sh': '[ -f ci/env.sh ] && . ci/env.sh\nnode server.js' });
  const found = await findTestScripts(await mirrorOf(repository), repository.head(), 'sh run.sh');
  expect([...found].toSorted()).toEqual(['ci/env.sh', 'run.sh']);
});

test('a test file that is too much for the parser is still read, by its lines', async () => {
  const slow = `def test_a():\n  b\n${'  #\n'.repeat(500_000)}  c\n`;
  const files = ['tests/test_a.py', 'a.py'].map((path) => ({ path, text: slow }));
  expect((await readSources(files, 1)).map((source) => source?.tests)).toEqual([['test_a'], undefined]);
});

test('files are read only up to a total size', async () => {
  const files = { a: 'a'.repeat(6000), b: 'b'.repeat(6000), c: 'c' };
  const repository = TestRepository.create(files);
  const read = await (
    await mirrorOf(repository)
  ).readFiles(repository.head(), Object.keys(files), 8000, 10_000);
  expect([...read.keys()]).toEqual(['a', 'c']);
});
