import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { findProgram } from '../../shared/system/package-files.ts';

/** For `describe.skipIf(!hasSystemProgram(...))`. Root gets a missing program from Debian. */
export function hasSystemProgram(program: string, debianPackage: string): boolean {
  return hasSystemPackage(debianPackage, () => findSystemProgram(program) !== undefined);
}

/** The same for a package that is known by something other than a program. */
export function hasSystemPackage(debianPackage: string, isThere: () => boolean): boolean {
  if (!isThere() && isRoot() && findProgram('apt-get')) install(debianPackage);
  if (isThere()) return true;
  return skip(`a package is missing. Install it with: sudo apt-get install ${debianPackage}`);
}

export function findSystemProgram(program: string): string | undefined {
  return findProgram(program) ?? [`/usr/sbin/${program}`].find((path) => existsSync(path));
}

export function isRoot(): boolean {
  return process.getuid?.() === 0;
}

/** Says why a suite is skipped. CI must run every suite, so there it throws. */
export function skip(reason: string): false {
  if (process.env.CI === 'true') throw new Error(`A suite cannot run: ${reason}`);
  process.stderr.write(`Skipping a suite: ${reason}\n`);
  return false;
}

function install(debianPackage: string): void {
  // Suites run side by side, and a second apt-get fails rather than waits.
  const aptGet = (...args: string[]) =>
    execFileSync('flock', ['/var/lib/apt', 'apt-get', '-qq', ...args], {
      env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
      stdio: ['ignore', 'ignore', 'inherit'],
    });
  aptGet('update');
  aptGet('install', '-y', '--no-install-recommends', debianPackage);
}
