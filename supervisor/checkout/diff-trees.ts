import type { Mirror } from '../../shared/git/mirror.ts';
import { git } from '../../shared/git/run.ts';

/** The mode of a submodule in a tree. */
export const SUBMODULE = '160000';

/** A path's entry in a tree. Where the path is absent, both are zeros. */
export interface TreeEntry {
  mode: string;
  object: string;
}

/** The files and submodules that differ between two commits. A rename is a removal and an addition. */
export async function diffTrees(
  { folder }: Mirror,
  from: string,
  to: string,
): Promise<{ path: string; before: TreeEntry; after: TreeEntry }[]> {
  if (from === to) return [];
  const output = await git(folder, [
    'diff-tree',
    '-r',
    '-z',
    '--no-renames',
    '--ignore-submodules=none',
    from,
    to,
    '--',
  ]);
  const changes = output.toString().matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g);
  return Array.from(changes, ([, oldMode = '', mode = '', oldObject = '', object = '', path = '']) => ({
    path,
    before: { mode: oldMode, object: oldObject },
    after: { mode, object },
  }));
}
