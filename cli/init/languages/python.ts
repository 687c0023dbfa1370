import type { Project } from '../project.ts';
import { hostsIn, REPORT, type Suite, type Toolchain } from '../toolchain.ts';
import { PIP, pipInstall, requirementsFiles } from './pip.ts';
import { forTests, oldestMinorVersion, Pyproject } from './pyproject.ts';
import { installsOwnCode } from './python-build.ts';
import { ownRunner, toxVariables } from './tox.ts';

const TEST_FILE = /(^|\/)(test_[^/]*|[^/]*_test)\.py$/;

/** unittest finds such a file, and pytest does not. */
const PLAIN_TEST_FILE = /(^|\/)tests?\.py$/;

const ACTIVATE = 'add_path "$PWD/.venv/bin"';

/** Poetry takes an installed copy of a local package for current. */
const UNINSTALL_COPIES =
  "python -m pip freeze | sed -n 's/ @ file:.*//p' | xargs -r python -m pip uninstall --yes";

/** For a sandbox that has no Python, and a project that names none. */
const USUAL_MINOR_VERSION = 12;

interface Installer {
  install: string[];
  /** Builds the project's own packages again, in a finished .venv. */
  reinstall: string[];
  /** Adds a package to .venv. */
  add: string;
  lockFile?: string;
}

export function python(project: Project): Toolchain | undefined {
  const requirements = requirementsFiles(project);
  const file = project.find('uv.lock', 'poetry.lock', 'pyproject.toml', 'setup.py', ...requirements);
  if (file === undefined) return undefined;
  const pyproject = project.manifest('pyproject.toml', Pyproject);
  const { install, reinstall, add, lockFile } = installerOf(project, pyproject);
  const newLock = lockFile && !project.has(lockFile) ? [`/${lockFile}`] : [];
  const declared = ['pyproject.toml', ...requirements].map((path) => project.text(path)).join('\n');
  const isDjango = project.has('manage.py') && !declared.includes('pytest');
  const own = ownRunner(project);
  const unittest = own?.command ?? (isDjango ? 'python manage.py test' : undefined);
  const hasThreshold = /fail[-_]under/.test(declared);
  const hasNamedTests = project.hasAny(TEST_FILE);
  const hasPlainTests = project.hasAny(PLAIN_TEST_FILE);
  const pytest = `python -m pytest${hasPlainTests && !hasNamedTests ? " -o 'python_files=test*.py'" : ''}`;
  const test = unittest ?? pytest;
  const isRebuilt = installsOwnCode(project);
  return {
    file,
    programs: ['python3'],
    install: [
      obtainPython(oldestMinorVersion(pyproject), project.text('.python-version')),
      ...install,
      ...(unittest ? [] : [`python -c 'import pytest' 2> /dev/null || ${add} pytest`]),
    ],
    kept: ['/.venv/', '*.egg-info/', ...newLock],
    rebuild: isRebuilt
      ? ["# Installing builds or copies the project's own code, which must be this checkout's.", ...reinstall]
      : [],
    rebuilt: isRebuilt ? ['**/*.{py,pyi,pyx,pxd,c,cc,cpp,h,hpp,rs}'] : [],
    leftovers: ['/.venv/', '__pycache__/', '*.egg-info/', '.coverage', ...newLock],
    test,
    suites: [unittest ? unittestSuite(unittest) : pytestSuite(pytest, hasThreshold)],
    testSource: own?.file,
    variables: toxVariables(project),
    testsInCi: /\b(pytest|unittest|tox|runtests\.py|manage\.py test)\b|\b(uv|poetry) run .*\btests?\b/,
    hasTests: hasNamedTests || hasPlainTests,
    proofs: [
      {
        glob: '**/{test_*,*_test,test,tests}.py',
        // A coverage threshold in the project's settings would fail a run of a few files, so then all tests run.
        command: unittest || hasThreshold ? test : 'python -m pytest -v {files}',
      },
    ],
    sources: /\.py$/,
    presets: ['pypi', 'mise'],
    hosts: [
      ...hostsIn(project.text(lockFile ?? ''), /\b(url|registry|git) = "/),
      ...hostsIn(declared, /^[^#]*(index-url|find-links|git\+https| @ https)|^-[if] /),
    ],
  };
}

function installerOf(project: Project, pyproject: Pyproject): Installer {
  const { uv, poetry } = pyproject.tool;
  const extras = forTests(
    Object.keys({ ...pyproject.project?.['optional-dependencies'], ...poetry?.extras }),
  );
  const groups = forTests(Object.keys({ ...pyproject['dependency-groups'], ...poetry?.group }));
  if (project.has('uv.lock') || (uv && pyproject.project && !project.has('poetry.lock'))) {
    const sync = [
      project.has('uv.lock') ? 'uv sync --frozen' : 'uv sync',
      ...(uv?.workspace ? ['--all-packages'] : []),
      ...extras.map((name) => `--extra ${name}`),
      ...groups.map((name) => `--group ${name}`),
    ];
    return {
      install: ['use_python_tool uv', sync.join(' '), ACTIVATE],
      // uv builds a local package again when its manifest is newer, as a checkout's always is.
      reinstall: [`${sync.join(' ')} --inexact`],
      add: 'uv pip install',
      lockFile: 'uv.lock',
    };
  }
  const venv = ['python3 -m venv .venv', ACTIVATE];
  const add = PIP;
  if (!poetry && !project.has('poetry.lock')) {
    const lines = pipInstall(project, pyproject);
    return { install: [...venv, ...lines], reinstall: lines, add };
  }
  const install = [
    'poetry install --no-interaction',
    ...(hasRootPackage(project, pyproject) ? [] : ['--no-root']),
    ...extras.map((name) => `--extras ${name}`),
    ...groups.map((name) => `--with ${name}`),
  ];
  return {
    install: ['use_python_tool poetry', ...venv, install.join(' ')],
    reinstall: [UNINSTALL_COPIES, install.join(' ')],
    add,
    lockFile: 'poetry.lock',
  };
}

/** Poetry fails on an application that has no package of the project's name. */
function hasRootPackage(project: Project, pyproject: Pyproject): boolean {
  const { poetry } = pyproject.tool;
  const name = (pyproject.project?.name ?? poetry?.name ?? '').toLowerCase().replace(/\W/g, '_');
  return poetry?.packages !== undefined || project.hasAny(new RegExp(`^(src/)?${name}(/|\\.py$)`));
}

function obtainPython(oldest: number, versionFile: string): string {
  const wanted = /^3\.\d+/m.exec(versionFile)?.[0] ?? `3.${Math.max(oldest, USUAL_MINOR_VERSION)}`;
  return `use_python 3.${oldest} ${wanted}`;
}

function pytestSuite(pytest: string, hasThreshold: boolean): Suite {
  // Without these flags, one file that does not load, or `-x` in the project's settings, would keep other tests from running.
  const command = `${pytest} --continue-on-collection-errors --maxfail=0 --junitxml="${REPORT}"`;
  return { name: 'python', command: [command], ...(!hasThreshold && { select: [`${command} {files}`] }) };
}

/** The runner gets the report from unittest itself. Only its own command line and Django's are known to take modules. */
function unittestSuite(command: string): Suite {
  const start = /^(.* (?:-m unittest|(?:manage\.py|django) test))(?: discover)?$/.exec(command)?.[1];
  const modules = "$(printf '%s\\n' {files} | sed 's/\\.py$//; s|/|.|g')";
  return { name: 'python', command: [command], ...(start && { select: [`${start} ${modules}`] }) };
}
