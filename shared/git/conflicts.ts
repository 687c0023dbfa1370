import { failureOf, tryGit } from './run.ts';

const MAX_PATHS = 100;

/** The first paths that conflict when `head` is merged into `base`, or undefined when the merge is clean. */
export async function conflictingPaths(
  folder: string,
  base: string,
  head: string,
): Promise<string[] | undefined> {
  const args = [
    'merge-tree',
    '--write-tree',
    '--name-only',
    '--no-messages',
    '--allow-unrelated-histories',
    '-z',
    base,
    head,
  ];
  const result = await tryGit(folder, args);
  if (result.exitCode === 0) return undefined;
  // A conflict and an absent commit both exit 1, but only a merge prints its tree.
  const [tree, ...paths] = result.stdout
    .toString()
    .split('\0')
    .filter((field) => field !== '');
  if (result.exitCode !== 1 || tree === undefined) throw failureOf(args, result);
  return paths.slice(0, MAX_PATHS);
}
