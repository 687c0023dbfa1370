import { shellQuoted } from '../../../shared/text.ts';
import type { Project } from '../project.ts';
import { forTests, type Pyproject } from './pyproject.ts';
import { section, toxDependencies } from './tox.ts';

export const PIP = 'python -m pip install';

/** The first group that matches is the file's purpose, such as `test` in requirements-test.txt. */
const REQUIREMENTS =
  /^(?:requirements[-_./](\w+)|(\w+)[-_.]requirements|(tests?)\/requirements|requirements\/(\w+)[-_]requirements)\.txt$/;

/** The project's requirements files: its own first, then those for its tests. */
export function requirementsFiles(project: Project): string[] {
  const purposes = project.files.flatMap((path) => {
    const purpose = REQUIREMENTS.exec(path)?.slice(1).find(Boolean);
    return purpose === undefined ? [] : [{ path, purpose }];
  });
  const chosen = forTests(purposes.map(({ purpose }) => purpose));
  const base = project.find('requirements.txt', 'requirements/base.txt', 'requirements/common.txt');
  return [
    ...(base ? [base] : []),
    ...purposes.filter(({ purpose }) => chosen.includes(purpose)).map(({ path }) => path),
  ];
}

/** One line for each source, since pip refuses to mix a file of hashes with anything else. */
export function pipInstall(project: Project, pyproject: Pyproject): string[] {
  const files = requirementsFiles(project);
  const extras = forTests([
    ...Object.keys(pyproject.project?.['optional-dependencies'] ?? {}),
    ...setupExtras(project),
  ]);
  const groups = forTests(Object.keys(pyproject['dependency-groups']));
  const fromTox = toxDependencies(project);
  return [
    ...files.map((path) => `${PIP} -r ${shellQuoted(path)}`),
    ...installProject(project, pyproject, [...new Set(extras)]),
    ...(groups.length > 0
      ? [`${PIP} 'pip>=25.1'`, `${PIP} ${groups.map((name) => `--group ${name}`).join(' ')}`]
      : []),
    ...(fromTox.length > 0 ? [`${PIP} ${fromTox.map(shellQuoted).join(' ')}`] : []),
  ];
}

/** Whether it is an application with no package layout, on which `pip install .` would fail. */
function isUnpackaged(project: Project, pyproject: Pyproject): boolean {
  const isPackaged = pyproject['build-system'] ?? pyproject.tool.setuptools;
  return !isPackaged && !project.has('setup.py') && !project.hasAny(/^src\/.*\.py$/);
}

function installProject(project: Project, pyproject: Pyproject, extras: string[]): string[] {
  if (!pyproject.project && !pyproject['build-system'] && !project.has('setup.py')) return [];
  if (!isUnpackaged(project, pyproject))
    return [`${PIP} -e ${shellQuoted(extras.length > 0 ? `.[${extras.join(',')}]` : '.')}`];
  const lists = [
    'project.get("dependencies", [])',
    ...extras.map((name) => `project["optional-dependencies"]["${name}"]`),
  ];
  return [
    '# The project is not a package, so only its dependencies are installed.',
    `${PIP} tomli`,
    "python > .venv/requirements.txt << 'END'",
    'import tomli',
    'project = tomli.load(open("pyproject.toml", "rb"))["project"]',
    `print(${lists.map((list) => `*${list}`).join(', ')}, sep="\\n")`,
    'END',
    `${PIP} -r .venv/requirements.txt`,
  ];
}

/** setup.py is a program, so this is a guess. pip only warns of an extra that does not exist. */
function setupExtras(project: Project): string[] {
  const inScript = /extras_require.*/is.exec(project.text('setup.py'))?.[0] ?? '';
  const inSettings = section(project.text('setup.cfg'), 'options.extras_require');
  return [...inScript.matchAll(/(\w+)["']?\]?\s*[:=]/g), ...inSettings.matchAll(/^(\w+)\s*=/gm)].map(
    ([, name = '']) => name,
  );
}
