import { existsSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

let root: string | undefined;

/** The path of a file that ships in this package, whether this code runs from source or from `dist/`. */
export function packageFile(...parts: string[]): string {
  // The search starts above this file's folder, since `dist/` has a package.json of its own.
  root ??= findRoot(fileURLToPath(new URL('..', import.meta.url)));
  return join(root, ...parts);
}

function findRoot(folder: string): string {
  if (existsSync(join(folder, 'package.json'))) return folder;
  if (folder === dirname(folder)) throw new Error('The outerlayer package is gone. Install it again.');
  return findRoot(dirname(folder));
}

/** Looks on the `PATH`, and then among the programs that set-up installed in the package's folder. */
export function findProgram(name: string): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter), packageFile('.tools', name, 'bin')];
  return folders
    .filter((folder) => folder !== '')
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}
