import { existsSync, lstatSync } from 'node:fs';
import { hasCode } from '../../shared/errors.ts';
import type { Repository } from './repository.ts';

/** A path at which a working tree differs from its `HEAD`. */
export interface Change {
  path: string;
  bytes: number;
  /** Differs once the file has been written again. */
  stamp: string;
  kind: 'file' | 'submodule' | 'missing';
}

/** Edits, deletions, and new files that git does not ignore. `skipped` holds the folders of other working trees. */
export function changesIn(repository: Repository, skipped: string[] = []): Change[] {
  const flags = ['--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'];
  const paths = repository.list('status', ...flags).map((entry) => entry.slice(3));
  return paths
    .flatMap((path) => filesAt(repository, path, skipped))
    .map((path) => changeAt(repository, path));
}

export function changeAt(repository: Repository, path: string): Change {
  try {
    const stats = lstatSync(repository.pathOf(path));
    const stamp = `${stats.size} ${stats.ctimeMs}`;
    if (!stats.isDirectory()) return { path, bytes: stats.size, stamp, kind: 'file' };
    if (existsSync(repository.pathOf(`${path}/.git`))) return { path, bytes: 0, stamp, kind: 'submodule' };
  } catch (error) {
    if (!hasCode(error, 'ENOENT', 'ENOTDIR')) throw error;
  }
  return { path, bytes: 0, stamp: '', kind: 'missing' };
}

/** Git shows a repository that was made inside the checkout, as many generators do, as one folder. */
function filesAt(repository: Repository, path: string, skipped: string[]): string[] {
  if (!path.endsWith('/')) return [path];
  const nested = repository.within(path);
  if (skipped.includes(nested.folder)) return [];
  const names = nested.list('ls-files', '-z', '--cached', '--others', '--exclude-standard');
  return names.flatMap((name) => filesAt(repository, path + name, skipped));
}
