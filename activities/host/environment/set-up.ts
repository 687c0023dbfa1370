import { failed } from '../../../shared/claims/failed.ts';
import { RecipeFailure, type Recipe } from '../../../shared/recipe/recipe.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import { shellQuoted } from '../../../shared/text.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { checkOut, checkoutPath, workplace, type Checkout } from '../steps/checkout.ts';
import type { Site } from '../steps/site.ts';
import { followRecipe, reportUnused } from './follow-recipe.ts';
import { readRecipe } from './read-recipe.ts';
import { installRuntimes } from './runtimes.ts';
import { SetUpFailed, SetUpSteps, type Allowance } from './set-up-steps.ts';
import { runSetupScript } from './setup-script.ts';
import { survey } from './survey.ts';

export interface SetUpPlan {
  /** The primary comes first. */
  checkouts: Checkout[];
  log: string;
  /** Limits the set-up as a whole. Each step has `runner.build.setupMinutes` besides. */
  whole?: Allowance;
}

export interface Ready {
  status: 'succeeded';
  /** For every later step in the sandbox. */
  variables: Record<string, string>;
}

/** Makes a new sandbox ready for the build or for the checks: checkouts, runtimes, recipe, setup scripts. */
export async function setUp(site: Site, sandbox: Sandbox, plan: SetUpPlan): Promise<Ready | Failed> {
  const log = site.job.logs.open(plan.log);
  const steps = new SetUpSteps(sandbox, log, site.settings.build.setupMinutes, plan.whole);
  try {
    const outcome = await checkOut(sandbox, plan.checkouts, steps.limit(), log);
    if (outcome.status === 'failed') return outcome;
    const [primary] = site.sources;
    const recipe = primary && site.order.mayHaveRecipe ? await readRecipe(primary) : undefined;
    if (recipe) reportUnused(steps, recipe, site);
    return { status: 'succeeded', variables: await equip(site, sandbox, steps, recipe) };
  } catch (error) {
    if (!(error instanceof SetUpFailed || error instanceof RecipeFailure)) throw error;
    steps.note(error.message);
    return failed('environment_failed', error.message);
  }
}

async function equip(
  { order }: Site,
  sandbox: Sandbox,
  steps: SetUpSteps,
  recipe: Recipe | undefined,
): Promise<Record<string, string>> {
  const { cwd: folder = sandbox.paths.work, env: facts } = workplace(sandbox, order.repositories);
  const followed = recipe && (await followRecipe(steps, recipe, folder));
  const env = { ...followed?.variables, ...facts };
  const projects = [];
  for (const { name } of order.repositories) {
    const cwd = checkoutPath(sandbox, { name });
    const found = await survey(steps, name, { cwd, env });
    const place = { cwd, env: await installRuntimes(steps, name, found, { cwd, env }) };
    projects.push({ name, place, firstLine: found.scriptFirstLine });
  }
  const variables = projects[0]?.place.env ?? {};
  if (variables.PATH !== undefined) await keepPath(steps, variables.PATH);
  await followed?.runCommands({ cwd: folder, env: variables });
  for (const { name, place, firstLine } of projects) {
    if (firstLine !== undefined) await runSetupScript(steps, name, firstLine, place);
  }
  return variables;
}

/** A login shell's /etc/profile often resets the PATH, and agents run their commands in one. */
async function keepPath(steps: SetUpSteps, path: string): Promise<void> {
  const line = `export PATH=${shellQuoted(path)}:"$PATH"`;
  await steps.read('Writing ~/.profile', {
    argv: ['sh', '-c', 'printf "%s\\n" "$1" >> "$HOME/.profile"', 'profile', line],
  });
}
