import { RECIPE_PATHS, type Recipe } from '../../../shared/recipe/recipe.ts';
import type { Source } from '../steps/site.ts';

/** From the base commit, which the mirror must have, so that a build has no say in its own checks. */
export async function readRecipe({ repository, mirror }: Source): Promise<Recipe | undefined> {
  const [found] = await mirror.readFiles(repository.base, RECIPE_PATHS, Infinity);
  if (!found) return undefined;
  const { parseRecipe } = await import('../../../shared/recipe/parse.ts');
  return parseRecipe(...found);
}
