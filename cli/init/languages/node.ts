import { z } from 'zod';
import type { Runner } from '../../../shared/proofs/proofs-file.ts';
import type { Project } from '../project.ts';
import { hostsIn, type Toolchain } from '../toolchain.ts';
import { rebuildLines, rebuiltSources } from './node-rebuild.ts';
import { hasOnlyBrowserTests, nodeSuites, testScriptOf } from './node-suites.ts';

const Names = z.record(z.string(), z.unknown()).catch({});

const Manifest = z.object({
  packageManager: z.string().catch(''),
  workspaces: z.unknown().optional(),
  devDependencies: Names,
});

const LOCK_FILES = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['package-lock.json', 'npm-shrinkwrap.json'],
};
type Name = keyof typeof LOCK_FILES;
const NAMES: Name[] = ['pnpm', 'yarn', 'bun', 'npm'];

interface Manager {
  /** The npm package that holds it, and the version for a project that names none. */
  source?: { name: string; version: string };
  install: string;
  /** Runs the project's own install scripts over a finished install, and copies its local packages again. */
  reinstall: string;
  test: string;
  /** Runs the test script of each workspace. */
  testEach: string;
  leftovers: string[];
}

const TEST_FILE = /(\.(test|spec)|(^|\/)test|(^|\/)(tests?|spec|__tests__)\/.*)\.[cm]?[jt]sx?$/;
const EXTENSIONS = '{js,jsx,mjs,cjs,ts,tsx,mts,cts}';

export function node(project: Project): Toolchain | undefined {
  const file = project.find(...Object.values(LOCK_FILES).flat(), 'package.json');
  if (file === undefined) return undefined;
  const manifest = project.manifest('package.json', Manifest);
  const [named, pinned] = manifest.packageManager.split('@');
  const name =
    NAMES.find((one) => one === named) ??
    NAMES.find((one) => project.has(...LOCK_FILES[one])) ??
    (project.has('pnpm-workspace.yaml') ? 'pnpm' : project.has('.yarnrc.yml') ? 'yarn' : 'npm');
  const lock = project.find(...LOCK_FILES[name]);
  const version = name === named && /^\d/.test(pinned ?? '') ? pinned : undefined;
  const manager = managerOf(name, project, lock, version);
  const script = testScriptOf(project);
  const hasWorkspaces = manifest.workspaces !== undefined || project.has('pnpm-workspace.yaml');
  const test = script ? manager.test : hasWorkspaces ? manager.testEach : undefined;
  const settings = ['.npmrc', '.yarnrc', '.yarnrc.yml'].map((path) => project.text(path)).join('\n');
  return {
    file: lock ?? file,
    programs: ['node'],
    install: [...obtain(name, manager, version !== undefined), 'use_node_headers', manager.install],
    kept: [
      'node_modules/',
      ...(name === 'yarn' ? ['/.yarn/', '/.pnp*'] : []),
      ...(lock || name === 'npm' ? [] : LOCK_FILES[name].map((path) => `/${path}`)),
    ],
    rebuild: rebuildLines(project, manager.reinstall),
    rebuilt: rebuiltSources(project),
    leftovers: ['node_modules/', ...manager.leftovers],
    // Without CI, Create React App's tests watch for changes and never end.
    test: script.includes('react-scripts') ? `CI=true ${test}` : test,
    suites: nodeSuites(project, name),
    hasTests: test !== undefined && project.hasAny(TEST_FILE) && !hasOnlyBrowserTests(project),
    testsInCi:
      /\b((npm|pnpm|yarn|bun)( run)? test\b(?!:(e2e|types?|typescript|browser|lint|format))|vitest|jest|mocha)/,
    proofs: test ? proofRunners(name, script, test, '@playwright/test' in manifest.devDependencies) : [],
    sources: /\.[cm]?[jt]sx?$/,
    presets: [name === 'yarn' ? 'yarn' : 'npm'],
    hosts: [
      ...hostsIn(settings, /^[^#;]*(registry|npmRegistryServer)"?\s*[=: ]/),
      ...hostsIn(project.text(lock ?? ''), /^\s*"?(resolved|resolution)\b/),
    ],
  };
}

function managerOf(
  name: Name,
  project: Project,
  lock: string | undefined,
  pinned: string | undefined,
): Manager {
  const locked = (flag: string): string => `${name} install${lock ? ` ${flag}` : ''}`;
  const newLock = lock ? [] : LOCK_FILES[name].map((path) => `/${path}`);
  const usual = { install: locked('--frozen-lockfile'), test: `${name} test`, leftovers: newLock };
  const text = project.text(lock ?? '');
  if (name === 'npm') {
    const install = lock ? 'npm ci' : 'npm install --no-package-lock';
    const reinstall = /^install-links\s*=\s*true/m.test(project.text('.npmrc'))
      ? `rm -rf node_modules; ${install} --prefer-offline`
      : `npm install ${lock ? '--no-save' : '--no-package-lock'} --prefer-offline --no-audit`;
    return { ...usual, install, reinstall, testEach: 'npm test --workspaces --if-present', leftovers: [] };
  }
  if (name === 'bun') {
    const source = { name: 'bun', version: '1' };
    return {
      ...usual,
      source,
      reinstall: usual.install,
      test: 'bun run test',
      testEach: "bun run --filter '*' test",
    };
  }
  if (name === 'pnpm') {
    // Each version of pnpm refuses a frozen lock file in another's format.
    const format = Number(/^lockfileVersion: '?([\d.]+)/.exec(text)?.[1] ?? 9);
    const version = format >= 9 ? '10' : format >= 6 ? '8' : format >= 5.4 ? '7' : '6';
    const reinstall = `${usual.install} --prefer-offline --config.optimistic-repeat-install=false`;
    return { ...usual, source: { name: 'pnpm', version }, reinstall, testEach: 'pnpm --recursive test' };
  }
  const format = /^__metadata:\n\s+version: (\d+)/m.exec(text)?.[1];
  const isBerry = pinned
    ? !pinned.startsWith('1.')
    : format !== undefined || (!lock && project.has('.yarnrc.yml'));
  if (!isBerry) {
    // Unless forced, it runs the root's scripts alone.
    const force = project.hasAny(/\/package\.json$/) ? ' --force' : '';
    const reinstall = `${usual.install} --prefer-offline${force}`;
    return {
      ...usual,
      source: { name: 'yarn', version: '1' },
      reinstall,
      testEach: 'yarn workspaces run test',
    };
  }
  const cache = project.hasAny(/^\.yarn\/cache\//) ? [] : ['/.yarn/cache/', '/.pnp.*'];
  return {
    ...usual,
    source: { name: '@yarnpkg/cli-dist', version: Number(format ?? 8) >= 7 ? '4' : '3' },
    install: locked('--immutable'),
    reinstall: `${locked('--immutable')}; yarn rebuild`,
    testEach: 'yarn workspaces foreach --all run test',
    leftovers: [...newLock, ...cache, '/.yarn/install-state.gz', '/.yarn/unplugged/'],
  };
}

/** The line that installs the package manager. It uses the npm registry, since not every Node has Corepack. */
function obtain(name: Name, { source }: Manager, isPinned: boolean): string[] {
  if (source === undefined) return [];
  return [`use_node_tool ${name} ${source.name}${isPinned ? '' : ` ${source.version}`}`];
}

/** A test script that cannot be given files runs whole. */
function proofRunners(name: Name, script: string, test: string, hasPlaywright: boolean): Runner[] {
  const takesFiles = /^(vitest|jest|ava|playwright test)( run)?( --[\w-]+=\S+)*$|^node --test$/.test(script);
  const playwright = {
    glob: `**/e2e/**/*.{spec,test}.${EXTENSIONS}`,
    command: `${name === 'yarn' ? 'yarn' : 'npx'} playwright test {files}`,
  };
  return [
    ...(hasPlaywright ? [playwright] : []),
    {
      glob: `**/{*.test,*.spec,test,{test,tests,spec,__tests__}/**/*}.${EXTENSIONS}`,
      command: takesFiles ? `${test}${name === 'npm' ? ' --' : ''} {files}` : test,
    },
  ];
}
