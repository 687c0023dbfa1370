import type { Project } from '../project.ts';
import { unlessPresent } from '../scripts.ts';
import { hostsIn, type Toolchain } from '../toolchain.ts';
import { PIP, pipInstall, requirementsFiles } from './pip.ts';
import { forTests, oldestMinorVersion, Pyproject } from './pyproject.ts';
import { installsOwnCode } from './python-build.ts';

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
  const hasNamedTests = project.hasAny(TEST_FILE);
  const hasPlainTests = project.hasAny(PLAIN_TEST_FILE);
  const pytest = `python -m pytest${hasPlainTests && !hasNamedTests ? " -o 'python_files=test*.py'" : ''}`;
  const test = isDjango ? 'python manage.py test' : pytest;
  const isRebuilt = installsOwnCode(project);
  return {
    file,
    programs: ['python3'],
    install: [
      ...obtainPython(oldestMinorVersion(pyproject), project.text('.python-version')),
      ...install,
      ...(isDjango ? [] : [`python -c 'import pytest' 2> /dev/null || ${add} pytest`]),
    ],
    kept: ['/.venv/', '*.egg-info/', ...newLock],
    rebuild: isRebuilt
      ? ["# Installing builds or copies the project's own code, which must be this checkout's.", ...reinstall]
      : [],
    rebuilt: isRebuilt ? ['**/*.{py,pyi,pyx,pxd,c,cc,cpp,h,hpp,rs}'] : [],
    leftovers: ['/.venv/', '__pycache__/', '*.egg-info/', '.coverage', ...newLock],
    test,
    // Without these flags, one file that does not load, or `-x` in the project's settings, would keep other tests from running.
    suites: isDjango
      ? undefined
      : [
          {
            command: (report) => [
              `${pytest} --continue-on-collection-errors --maxfail=0 --junitxml="${report}"`,
            ],
          },
        ],
    hasTests: hasNamedTests || hasPlainTests,
    proofs: [
      {
        glob: '**/{test_*,*_test,test,tests}.py',
        // A coverage threshold in the project's settings would fail a run of a few files, so then all tests run.
        command: isDjango || /fail[-_]under/.test(declared) ? test : 'python -m pytest -v {files}',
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
      install: [...obtainTool('uv'), sync.join(' '), ACTIVATE],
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
    install: [...obtainTool('poetry'), ...venv, install.join(' ')],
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

/** Debian's python3 makes no virtual environment without `ensurepip`, which is a package of its own. */
function obtainPython(oldest: number, versionFile: string): string[] {
  const wanted = /^3\.\d+/m.exec(versionFile)?.[0] ?? `3.${Math.max(oldest, USUAL_MINOR_VERSION)}`;
  return [
    `has_python() { python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, ${oldest}))'; }`,
    '# pyenv may have a version that fits, beside the one that it picks.',
    `has_python 2> /dev/null || export PYENV_VERSION="$({ pyenv latest ${wanted} || pyenv latest 3; } 2> /dev/null)"`,
    unlessPresent('has_python', `python@${wanted}`),
  ];
}

/** Installs the tool in a separate virtual environment, so that the project's dependencies cannot replace the tool's. */
function obtainTool(name: 'uv' | 'poetry'): string[] {
  return [
    `if ! ${name} --version > /dev/null 2>&1; then`,
    `  python3 -m venv "$HOME/.local/${name}"`,
    `  "$HOME/.local/${name}/bin/pip" install --quiet --no-compile ${name}`,
    '  mkdir -p "$HOME/.local/bin"',
    `  ln -sf "$HOME/.local/${name}/bin/${name}" "$HOME/.local/bin/"`,
    '  add_path "$HOME/.local/bin"',
    'fi',
  ];
}
