// Makes a fresh clone ready, inside its own folder, and skips each part that is done already.
// It imports nothing but Node, since it is what installs the packages. It prints to standard error alone.
// Imported by `npm start`, it leaves out what only tests and linters need.
// `--packages-only` stops after npm's packages. `--no-apt` never calls apt-get, not even to download.
import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { installPrograms } from './programs.mjs';
import { findRunningStack } from './running-stack.mjs';
import { readIfThere, root, say, stop } from './shell.mjs';
import { endTurn, takeTurnIf } from './turns.mjs';

const SOURCE_FOLDERS = [
  'activities',
  'cli',
  'control',
  'scripts',
  'shared',
  'supervisor',
  'workers',
  'workflows',
];

/** The packages with native code that a build needs, each with a line that makes `part` load that code. */
const NATIVE_PARTS = {
  'better-sqlite3': "new part(':memory:').close()",
  esbuild: "part.transformSync('')",
  '@swc/core': "part.transformSync('')",
  '@temporalio/core-bridge': '',
};

// `npm start` imports this file, and its arguments are the command's.
const isOwnCommand = process.argv[1]?.endsWith('setup.mjs') ?? false;
const ownFlags = isOwnCommand ? process.argv.slice(2) : [];
/** The native programs are optional packages, which an account's settings may leave out. */
const NPM_FLAGS = ['--include=optional', '--no-audit', '--no-fund', '--loglevel=error'];
/** Present while the packages lack those for development. */
const SLIM_MARK = join(root, 'node_modules', '.slim');

const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  stop(
    `This needs Node 20.19 or later, and ${process.execPath} is ${process.version}. Install Node 22 or 24.`,
  );
}

const packages = unlessUnchanged(
  'node_modules/.installed',
  ['package-lock.json'],
  async () => {
    const isSlim = !isOwnCommand && (existsSync(SLIM_MARK) || !existsSync(join(root, 'node_modules')));
    // Where SQLite has to be compiled, that is most of a first run, and `-O1` takes half as long again.
    const compiling = { JOBS: 'max', CFLAGS: '-Og', CXXFLAGS: '-Og' };
    const args = ['ci', isSlim ? '--omit=dev' : '--include=dev', ...NPM_FLAGS];
    await run('Installing packages', 'npm', args, { ...compiling, ...process.env });
    removeUnusedFiles();
    checkNativeParts();
    if (isSlim) writeFileSync(SLIM_MARK, '');
  },
  requireNoStack,
).then(addPackagesForDevelopment);
const isWhole = !ownFlags.includes('--packages-only');
// The programs are downloaded while npm runs.
if (isWhole) await installPrograms({ mayUseApt: !ownFlags.includes('--no-apt'), packages });
await packages;
if (isWhole) {
  await unlessUnchanged(
    'dist/.built',
    ['package-lock.json', 'package.json', ...SOURCE_FOLDERS.flatMap(filesIn)],
    () => run('Building', process.execPath, ['scripts/build.mjs']),
  );
}
endTurn();

/** `npm ci` starts by deleting every package. */
function requireNoStack() {
  const pid = findRunningStack();
  if (pid !== undefined)
    stop(`The packages must be installed anew, and process ${pid} runs on them. Stop it, and try again.`);
}

/** `npm install` leaves the packages that are there as they are, so a stack may go on running. */
async function addPackagesForDevelopment() {
  if (!isOwnCommand || !(await takeTurnIf(() => existsSync(SLIM_MARK)))) return;
  // npm trusts its record of what is installed only while no package's folder is newer.
  utimesSync(join(root, 'node_modules', '.package-lock.json'), new Date(), new Date());
  const args = ['install', '--include=dev', '--no-save', '--ignore-scripts', ...NPM_FLAGS];
  await run('Adding the packages for development', 'npm', args);
  // With a compiler, the build also writes the client's types.
  for (const file of [join(root, 'dist', '.built'), SLIM_MARK]) rmSync(file, { force: true });
}

/**
 * Does a part of set-up, unless its stamp shows that it has succeeded on these inputs, with this Node.
 * @param {string} stamp
 * @param {string[]} inputs
 * @param {() => Promise<void>} part Ends the process when it fails.
 * @param {() => void} [before] May end the process, which leaves the stamp as it is.
 */
async function unlessUnchanged(stamp, inputs, part, before) {
  const hash = createHash('sha256').update(process.versions.modules ?? '');
  for (const input of inputs) hash.update(input).update(readFileSync(join(root, input)));
  const digest = hash.digest('hex');
  const file = join(root, stamp);
  if (!(await takeTurnIf(() => readIfThere(file) !== digest))) return;
  before?.();
  // A part that fails half-way also spoils what an earlier one made.
  rmSync(file, { force: true });
  await part();
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, digest);
}

/**
 * @param {string} doing
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
async function run(doing, program, args, env = process.env) {
  say(`${doing}…`);
  const [status] = await once(
    spawn(program, args, { cwd: root, env, stdio: ['ignore', 2, 2] }),
    'exit',
  ).catch((error) => stop(`${doing} needs ${program}, which did not start (${error.message}). Install it.`));
  if (status !== 0) {
    stop(`${doing} failed. Fix what the lines above name, and run the command again. See docs/hosts.md.`);
  }
}

/** Temporal's package has a library of 30 MB for each of five platforms. */
function removeUnusedFiles() {
  const releases = join(root, 'node_modules/@temporalio/core-bridge/releases');
  const processor = process.arch === 'x64' ? 'x86_64' : 'aarch64';
  const system = process.platform === 'win32' ? 'windows' : process.platform;
  for (const name of existsSync(releases) ? readdirSync(releases) : [])
    if (!(name.startsWith(processor) && name.includes(system)))
      rmSync(join(releases, name), { recursive: true });
}

/** npm also exits 0 when it has skipped an install script, or failed to get an optional package. */
function checkNativeParts() {
  for (const [name, use] of Object.entries(NATIVE_PARTS)) {
    const args = ['--eval', `const part = require('${name}'); ${use}`];
    const { status, signal, stderr } = spawnSync(process.execPath, args, { cwd: root, encoding: 'utf8' });
    if (status === 0) continue;
    const cause = /^\w*Error: (.*)/m.exec(stderr)?.[1] ?? signal ?? `exit status ${status}`;
    stop(
      `npm installed ${name}, but it does not work (${cause}).\n` +
        "If npm's settings have ignore-scripts, run the command again with npm_config_ignore_scripts=false " +
        'before it. For other causes, see docs/hosts.md.',
    );
  }
}

/** @param {string} folder */
function filesIn(folder) {
  return readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(ts|mjs|css|svg)$/.test(name))
    .map((name) => join(folder, name))
    .sort();
}
