// Makes a fresh clone ready, inside its own folder, and skips each part that is done already.
// It imports nothing but Node, since it is what installs the packages. It prints to standard error alone.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { installPrograms } from './programs.mjs';
import { root, say } from './shell.mjs';

const SOURCE_FOLDERS = ['activities', 'cli', 'control', 'scripts', 'shared', 'workers', 'workflows'];

unlessUnchanged('node_modules/.installed', ['package-lock.json'], 'Installing packages', [
  'npm',
  'ci',
  '--include=dev',
  '--no-audit',
  '--no-fund',
  '--loglevel=error',
]);
await installPrograms();
unlessUnchanged(
  'dist/.built',
  ['package-lock.json', 'package.json', ...SOURCE_FOLDERS.flatMap(filesIn)],
  'Building',
  [process.execPath, 'scripts/build.mjs'],
);

/**
 * Runs a command unless its stamp shows that it has run on these inputs, with this Node.
 * @param {string} stamp
 * @param {string[]} inputs
 * @param {string} doing
 * @param {[string, ...string[]]} command
 */
function unlessUnchanged(stamp, inputs, doing, [program, ...args]) {
  const hash = createHash('sha256').update(process.versions.modules ?? '');
  for (const input of inputs) hash.update(input).update(readFileSync(join(root, input)));
  const digest = hash.digest('hex');
  const file = join(root, stamp);
  if (existsSync(file) && readFileSync(file, 'utf8') === digest) return;
  say(`${doing}…`);
  if (spawnSync(program, args, { cwd: root, stdio: ['ignore', 2, 2] }).status !== 0) {
    say(`${doing} failed. Mend what the lines above name, and run the command again.`);
    process.exit(1);
  }
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, digest);
}

/** @param {string} folder */
function filesIn(folder) {
  return readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(ts|mjs)$/.test(name))
    .map((name) => join(folder, name))
    .sort();
}
