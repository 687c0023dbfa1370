import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import Database from 'better-sqlite3';
import { Failure, hasCode, messageOf } from '../errors.ts';
import { shellQuoted } from '../text.ts';

/** The first call loads SQLite's native part, which an install can lack without npm having failed. */
export function openSqliteFile(file: string, options?: Database.Options): Database.Database {
  try {
    return new Database(file, options);
  } catch (error) {
    const isMissing = messageOf(error).startsWith('Could not locate the bindings file');
    if (!isMissing && !hasCode(error, 'ERR_DLOPEN_FAILED')) throw error;
    const cause = isMissing
      ? 'is missing, since npm did not run the install script of better-sqlite3'
      : `does not load in this Node (${process.version}), and was probably installed with another`;
    // Unlike `npm rebuild`, this runs under any script policy, and for a global install as for a project's.
    const folder = dirname(createRequire(import.meta.url).resolve('better-sqlite3/package.json'));
    throw new Failure(`SQLite's native part ${cause}. Run: npm run install --prefix ${shellQuoted(folder)}`);
  }
}
