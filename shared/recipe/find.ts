import type { Mirror } from '../git/mirror.ts';
import { git } from '../git/run.ts';
import { RECIPE_PATHS } from './recipe.ts';

const IN_SUBFOLDER = /^\.devcontainer\/[^/]+\/devcontainer\.json$/;

/** With it, a repository that has several recipes chooses the runner's. */
export const OWN_RECIPE_PATH = '.devcontainer/outerlayer/devcontainer.json';

/** The paths of a commit's recipes. The first is the one to follow. */
export async function findRecipes(mirror: Mirror, commit: string): Promise<string[]> {
  const args = ['ls-tree', '-r', '-z', '--name-only', '--full-tree', '--', commit];
  const listed = (await git(mirror.folder, [...args, '.devcontainer', '.devcontainer.json']))
    .toString()
    .split('\0');
  const preferred = [OWN_RECIPE_PATH, ...RECIPE_PATHS].filter((path) => listed.includes(path));
  return [...new Set([...preferred, ...listed.filter((path) => IN_SUBFOLDER.test(path))])];
}
