import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** @param {string} line */
export function say(line) {
  process.stderr.write(`${line}\n`);
}

/**
 * Whether a program ran and exited 0. Its errors are shown, and its other output is not.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 */
export function succeeds(program, args, options = {}) {
  return spawnSync(program, args, { stdio: ['ignore', 'ignore', 'inherit'], ...options }).status === 0;
}

/**
 * @param {string} reason
 * @returns {never}
 */
export function stop(reason) {
  say(reason);
  process.exit(1);
}

/** @param {string} file */
export function readIfThere(file) {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return undefined;
  }
}
