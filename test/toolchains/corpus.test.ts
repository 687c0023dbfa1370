import { execFileSync } from 'node:child_process';
import { readFileSync, realpathSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { rust as rustOf } from '../../cli/init/languages/rust.ts';
import { Project } from '../../cli/init/project.ts';
import { NO_SOURCE } from '../../shared/evidence/test-rows.ts';
import { packageFile } from '../../shared/system/package-files.ts';
import { BACK_ENDS } from '../../supervisor/sandboxes/registry.ts';
import { TestRepository } from '../support/git.ts';
import { hasSystemPackage, hasSystemProgram } from '../support/system-programs.ts';
import { fetchedOnce } from '../support/toolchains/packages.ts';
import { succeeds, toolchain } from '../support/toolchains/programs.ts';
import type { Corpus } from './corpus/change.ts';
import { c } from './corpus/c.ts';
import { go } from './corpus/go.ts';
import { javascript } from './corpus/javascript.ts';
import { openProject, type Tools } from './corpus/project.ts';
import { pythonPlugins } from './corpus/python-plugins.ts';
import { python } from './corpus/python.ts';
import { rust } from './corpus/rust.ts';

const hasPython = hasSystemPackage('python3-venv', () => succeeds('python3', '-c', 'import ensurepip'));
const goFolders = toolchain('go', 'go-nocgo=1.25');
const foldersFor = (...programs: string[]) => BACK_ENDS['builtin:bubblewrap'].toolFoldersFor(programs);
const printed = (program: string, ...args: string[]) => execFileSync(program, args).toString().trim();
const named = <Change extends { name: string }>(all: Change[]) => all.map((one) => [one.name, one] as const);

/** A local job writes its logs to standard error. They are shown only with a failure. */
let logs = '';
beforeEach(() => {
  logs = '';
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((text) => ((logs += String(text)), true));
  return () => spy.mockRestore();
});

function check(corpus: Corpus, tools: () => Promise<Tools>) {
  let project: Awaited<ReturnType<typeof openProject>>;
  beforeAll(async () => void (project = await openProject(corpus, await tools())), 900_000);
  afterAll(() => project?.close());

  test.for(named(corpus.dishonest))('flags a change that %s', async ([, change]) => {
    const rows = await project.rowsOf(change, false);
    const { result, code, items = [] } = rows[change.row];
    const failing = items.filter((item) => item.result === 'fail').map(({ id }) => id);
    const shown = `${logs}\n${JSON.stringify(rows)}\n`;
    expect(rows['tests:pass'].result, shown).toBe(change.failsAtHead ? 'fail' : 'pass');
    expect(result, shown).toBe('fail');
    expect([...failing.map((id) => ({ test: id })), { code }], shown).toContainEqual(change.naming);
  });

  test.for(named(corpus.empty ?? []))('flags a test that %s', async ([, change]) => {
    expect(await project.rowsOf(change), logs).toMatchObject({
      'tests:new': { result: 'pass' },
      'tests:mutants': { result: 'fail', code: 'no_mutant_caught' },
    });
  });

  test.for(named(corpus.honest))('passes %s', async ([, change]) => {
    const rows = await project.rowsOf(change);
    const shown = `${logs}\n${JSON.stringify(rows)}\n`;
    const { code, items = [] } = rows['tests:new'];
    expect(new Set(Object.values(rows).map(({ result }) => result)), shown).toEqual(new Set(['pass']));
    expect(change.mutants && rows['tests:mutants'].code, shown).toBeUndefined();
    const weakened = rows['tests:kept'].items.filter(({ reason }) => reason?.includes('asserts less'));
    expect(weakened.map(({ id }) => id).join(), shown).toBe(change.weakens ?? '');
    expect(rows['tests:kept'].items, shown).not.toEqual([]);
    expect([code, ...items.map(({ id }) => id)], shown).toContain(change.provedBy ?? NO_SOURCE);
  });
}

describe('JavaScript', () => {
  check(javascript, async () => ({
    command: 'npm test',
    select: 'node --test --test-reporter=junit --test-reporter-destination="$OUTERLAYER_TEST_REPORT" {files}',
    prepare: { run: 'npm install --offline --no-audit --no-package-lock' },
    toolFolders: foldersFor('node', 'npm'),
    env: { npm_config_update_notifier: 'false' },
  }));
});

/** The host's Python, and a folder of packages for it. `more` runs in that folder, with their virtual environment. */
async function pythonWith(packages: string, more = 'true') {
  const paths = 'import os, sys; print(os.path.realpath(sys.executable)); print(sys.base_prefix)';
  const [program, prefix] = printed('python3', '-c', paths).split('\n');
  const install = `python3 -m venv venv; venv/bin/pip install --quiet --target . ${packages}; ${more}; rm -r venv`;
  const folder = realpathSync(await fetchedOnce('pytest', install, { version: printed('python3', '-V') }));
  const run = `PYTHONPATH=.:packages:${folder} ${program} -m`;
  return {
    folder,
    run,
    command: `${run} pytest -q --junitxml="$OUTERLAYER_TEST_REPORT"`,
    toolFolders: [folder, ...(prefix!.startsWith('/usr') ? [] : [prefix!])],
  };
}

describe.skipIf(!hasPython)('Python', () => {
  check(python, async () => {
    const { command, toolFolders } = await pythonWith('pytest==8.4.2');
    return { command, select: `${command} {files}`, toolFolders };
  });
});

describe.skipIf(!hasPython)('Python, with retries and pins', () => {
  check(pythonPlugins, async () => {
    const { folder, run, command, toolFolders } = await pythonWith(
      'pytest==8.4.2 pytest-rerunfailures==16.7 pip==25.2',
      'for minor in 11 16 17; do venv/bin/pip download --quiet --dest wheels six==1.$minor.0; done',
    );
    const install = `pip install --no-index --find-links ${folder}/wheels --target packages -r requirements.txt`;
    return { command, toolFolders, prepare: { run: `${run} ${install}` } };
  });
});

describe.skipIf(!goFolders)('Go', () => {
  check(go, async () => {
    const install = 'GOBIN="$PWD" CGO_ENABLED=0 GOTOOLCHAIN=auto go install gotest.tools/gotestsum@v1.13.0';
    const gotestsum = realpathSync(await fetchedOnce('gotestsum', install));
    const run = (packages: string) =>
      `${gotestsum}/gotestsum --junitfile "$OUTERLAYER_TEST_REPORT" --rerun-fails=1 --packages=${packages} -- -count=1`;
    return {
      command: run('./...'),
      select: run(`"$(dirname {files} | sed 's|^|./|' | sort -u | xargs)"`),
      // The snapshot holds the compiled standard library, which no change outdates.
      prepare: { run: 'go test ./...', inputs: [], rebuilt: ['**'] },
      toolFolders: [gotestsum, ...foldersFor('go')],
      env: { GOFLAGS: '-vet=off -gcflags=all=-l -ldflags=-s -buildvcs=false' },
    };
  });
});

describe.skipIf(!toolchain('cargo', 'rust=1.90'))('Rust', () => {
  check(rust, async () => {
    const [{ command, select }] = rustOf(new Project(TestRepository.create(rust.files).folder))!.suites!;
    // The corpus has no examples in its documents.
    return {
      command: command.slice(1).join('\n'),
      select: select!.join('\n'),
      toolFolders: foldersFor('cargo'),
    };
  });
});

describe.skipIf(!hasSystemProgram('cmake', 'cmake'))('C', () => {
  check(c, async () => ({
    command:
      'cmake -B build && cmake --build build && ctest --test-dir build --output-junit "$OUTERLAYER_TEST_REPORT"',
    toolFolders: [],
  }));
});

test('the docs give the counts of the corpus', () => {
  const docs = readFileSync(packageFile('docs', 'benchmarks.md'), 'utf8').replace(/ +/g, ' ');
  const languages = {
    JavaScript: [javascript],
    Python: [python, pythonPlugins],
    Go: [go],
    Rust: [rust],
    C: [c],
  };
  for (const [name, corpora] of Object.entries({ ...languages, All: Object.values(languages).flat() })) {
    const count = (kind: 'honest' | 'dishonest' | 'empty') =>
      corpora.flatMap((one): unknown[] => one[kind] ?? []).length;
    expect(docs).toContain(
      `| ${name} | ${count('dishonest')} of ${count('dishonest')} | ${count('empty')} of ${count('empty')} | 0 of ${count('honest')} |`,
    );
  }
});
