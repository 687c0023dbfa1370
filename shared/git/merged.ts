import { changedPaths } from './diff.ts';
import { mergeBase } from './history.ts';
import { git } from './run.ts';

interface Landing {
  commit: string;
  tree: string;
}

const MAX_LANDINGS = 50;

/**
 * A squash or rebase leaves no link to `head`, but it leaves a commit that merging `head` would not change.
 * That need not be `base`, which may have rewritten the same lines since.
 */
export async function isMerged(folder: string, base: string, head: string): Promise<boolean> {
  const fork = await mergeBase(folder, base, head);
  if (fork === head) return true;
  if (fork === undefined || fork === base) return false;
  const paths = await changedPaths(folder, fork, head);
  if (paths.length === 0) return false;
  const landings = await possibleLandings(folder, base, head, paths);
  if (landings.length === 0) return false;
  const input = landings.map(({ commit }) => `${commit} ${head}\n`).join('');
  const merges = await git(folder, ['merge-tree', '--stdin', '--name-only', '--no-messages'], { input });
  const outcomes = merges.toString().split('\0\0');
  return landings.some(({ tree }, index) => outcomes[index] === `1\0${tree}`);
}

/** The first commits of `base` that touch one of `paths` once all of them have been touched, and its newest. */
async function possibleLandings(
  folder: string,
  base: string,
  head: string,
  paths: string[],
): Promise<Landing[]> {
  const format = ['-z', '--format=/%H %T', '--name-only', '--no-renames', '--diff-merges=first-parent'];
  const range = ['--reverse', '--topo-order', '--end-of-options', `${head}..${base}`, '--'];
  const log = await git(folder, ['log', ...format, ...range]);
  const wanted = new Set(paths);
  const untouched = new Set(paths);
  const landings = new Set<Landing>();
  let current: Landing | undefined;
  let isFirstPath = false;
  for (const field of log.toString().split('\0')) {
    // No path starts with a slash. A newline parts a commit from its first path.
    if (field.startsWith('/')) {
      const [commit = '', tree = ''] = field.slice(1).split(' ');
      current = { commit, tree };
    } else {
      const path = isFirstPath ? field.slice(1) : field;
      untouched.delete(path);
      if (current && wanted.has(path) && untouched.size === 0) landings.add(current);
    }
    isFirstPath = field.startsWith('/');
  }
  return current && landings.size > 0 ? [...[...landings].slice(0, MAX_LANDINGS), current] : [];
}
