import { failureOf, git, tryGit, type GitOptions } from '../../shared/git/run.ts';

const MAX_PATHS = 100;

export interface MergedTree {
  /** With conflict markers, if there are conflicts. */
  tree: string;
  /** The first paths that conflict, or false when the merge is clean. */
  conflicts: string[] | false;
}

/** Merges two commits with no working tree, and writes the resulting tree to the repository. */
export async function mergeTrees(
  folder: string,
  ours: string,
  theirs: string,
  options?: GitOptions,
): Promise<MergedTree> {
  const flags = ['--write-tree', '--no-messages', '--allow-unrelated-histories', '--name-only', '-z'];
  const args = ['merge-tree', ...flags, ours, theirs];
  const result = await tryGit(folder, args, options);
  // A conflict and an absent commit both exit 1, but only a merge prints its tree.
  const [tree, ...paths] = result.stdout.toString().split('\0').filter(Boolean);
  if (result.exitCode > 1 || tree === undefined) throw failureOf(args, result);
  return { tree, conflicts: result.exitCode === 1 && paths.slice(0, MAX_PATHS) };
}

export async function treeOf(folder: string, commit: string): Promise<string> {
  return (await git(folder, ['rev-parse', '--verify', `${commit}^{tree}`])).toString().trim();
}
