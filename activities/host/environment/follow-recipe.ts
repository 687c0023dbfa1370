import type { Recipe } from '../../../shared/recipe/recipe.ts';
import { substitute, substituteAll } from '../../../shared/recipe/substitute.ts';
import type { Site } from '../steps/site.ts';
import type { Place, SetUpSteps } from './set-up-steps.ts';

/** Says in the log which parts of the recipe have no effect. */
export function reportUnused(steps: SetUpSteps, recipe: Recipe, { environment, order }: Site): void {
  const { path, image, user, unsupported } = recipe;
  if (unsupported.length > 0) steps.note(`${path}: not supported, and ignored: ${unsupported.join(', ')}.`);
  if (image === undefined && user === undefined) return;
  if (!('image' in environment)) {
    steps.note(`${path}: its image and user are not used, since the isolation is ${environment.isolation}.`);
  } else if (order.overrides.image !== undefined) {
    steps.note(`${path}: its image and user are not used, since --image was given.`);
  }
}

/** The recipe's variables, and a way to run its lifecycle commands once the runtimes are there. */
export async function followRecipe(
  steps: SetUpSteps,
  recipe: Recipe,
  folder: string,
): Promise<{ variables: Record<string, string>; runCommands(place: Place): Promise<void> }> {
  const needsOwn = /\$\{containerEnv:|"PATH":/.test(JSON.stringify(recipe));
  const own = needsOwn ? await readVariables(steps) : {};
  const variables: Record<string, string> = {};
  for (const layer of recipe.variables) {
    Object.assign(variables, substituteAll(layer, { folder, variables: { ...own, ...variables } }));
  }
  // The first folder holds `outerlayer`, which no PATH may lose.
  const [tools = ''] = own.PATH?.split(':') ?? [];
  if (variables.PATH?.split(':').includes(tools) === false) variables.PATH = `${tools}:${variables.PATH}`;

  const runCommands = async (place: Place): Promise<void> => {
    const scope = { folder, variables: { ...own, ...place.env } };
    for (const stage of recipe.stages) {
      await Promise.all(
        stage.map(({ name, argv }) =>
          steps.run(`The recipe's ${name}`, { ...place, argv: argv.map((word) => substitute(word, scope)) }),
        ),
      );
    }
  };
  return { variables, runCommands };
}

async function readVariables(steps: SetUpSteps): Promise<Record<string, string>> {
  const printed = await steps.read("Reading the sandbox's variables", { argv: ['env', '-0'] });
  const pairs = printed.split('\0').map((entry) => entry.split('='));
  return Object.fromEntries(pairs.map(([name = '', ...value]) => [name, value.join('=')]));
}
