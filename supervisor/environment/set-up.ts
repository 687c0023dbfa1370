import { failed } from '../../shared/claims/failed.ts';
import { RecipeFailure } from '../../shared/recipe/recipe.ts';
import type { Failed } from '../../shared/temporal/contracts.ts';
import type { JobContext } from '../claim/context.ts';
import type { Sandbox } from '../sandboxes/sandbox.ts';
import { OtherProjects } from './other-projects.ts';
import type { PrepareResult } from './prepare-step.ts';
import { Projects } from './projects.ts';
import { checkOutAll, type CheckoutPlan } from './set-up-checkouts.ts';
import { SetUpFailed, SetUpSteps, type TimeBudget } from './set-up-steps.ts';
import { setUpSecrets, type SecretsPlan } from './setup-secrets.ts';

export interface SetUpPlan extends CheckoutPlan, SecretsPlan {
  log: string;
  /** The repositories that are not set up now, whether or not they are among the checkouts. */
  unneeded: string[];
  /** Limits the set-up as a whole. Each step has `runner.build.setupMinutes` besides. */
  whole?: TimeBudget;
  /** Given when the sandbox started from a snapshot. Otherwise the primary's prepare step runs in it. */
  prepared?: PrepareResult | undefined;
}

export interface SetUpResult {
  status: 'succeeded';
  /** For every later step in the sandbox. */
  variables: Record<string, string>;
  /** For a step that starts in another repository's checkout. Throws `SetUpFailed` if that one is not set up. */
  variablesIn(repository: string): Promise<Record<string, string>>;
  /** The repositories that are checked out, and left for `add` to set up. */
  deferred: string[];
  /** Sets up one of those, and returns what then takes the place of `variables`. */
  add(repository: string): Promise<Record<string, string>>;
  /** The names of the repositories that are checked out. */
  checkedOut: string[];
  /** Sentences on what is missing, for the agent. */
  notes: string[];
}

/** Makes a new sandbox ready for the build or for the checks: checkouts, runtimes, prepare step, recipe, setup scripts. */
export async function setUp(
  claim: JobContext,
  sandbox: Sandbox,
  plan: SetUpPlan,
): Promise<SetUpResult | Failed> {
  const steps = await startSteps(claim, sandbox, plan);
  try {
    // A check that failed for want of them would be held against this item.
    if (steps.lacksSecrets && claim.details.hasItemsAhead)
      throw new SetUpFailed(
        'Set-up gets no setupSecrets with the items ahead, so the check waits for them to land.',
      );
    const checkedOut = await checkOutAll(claim, plan, steps);
    const deferred = plan.unneeded.filter((name) => checkedOut.includes(name));
    const ready = await setUpProjects(new Projects(claim, steps, checkedOut), plan, steps, deferred);
    if (plan.unneeded.length > 0)
      steps.report(
        `These are not ${deferred.length > 0 ? 'set up' : 'checked out'}, since they are unchanged, named by no file, and more than runner.build.setUpOthers: ${plan.unneeded.join(', ')}.`,
      );
    return { status: 'succeeded', ...ready, deferred, checkedOut, notes: steps.undone };
  } catch (error) {
    if (!(error instanceof SetUpFailed || error instanceof RecipeFailure)) throw error;
    steps.note(error.message);
    return failed('environment_failed', error.message);
  }
}

export async function startSteps(
  claim: JobContext,
  sandbox: Sandbox,
  plan: Pick<SetUpPlan, 'log' | 'whole'> & SecretsPlan,
): Promise<SetUpSteps> {
  return new SetUpSteps(sandbox, claim.job.logs.open(plan.log), {
    stepMinutes: claim.settings.build.setupMinutes,
    whole: plan.whole,
    secrets: await setUpSecrets(claim, plan),
    refusals: () => claim.sandboxes.refusals(),
    jobLogs: claim.job.logs,
  });
}

/**
 * Returns the variables for later steps. The primary is set up first, so that no other repository can use up its
 * time, and its exports take precedence. Another that cannot be set up is reported, and fails nothing.
 */
async function setUpProjects(
  projects: Projects,
  plan: SetUpPlan,
  steps: SetUpSteps,
  deferred: string[],
): Promise<Pick<SetUpResult, 'variables' | 'variablesIn' | 'add'>> {
  const primary = await projects.openPrimary();
  if (plan.prepared) steps.note('--- The prepare step ran in the snapshot');
  const prepared = plan.prepared ?? (await projects.prepare(primary, []));
  const { exports, recipeProblem } = await projects.finishRecipe(primary, prepared);
  if (recipeProblem !== undefined)
    steps.report(`The recipe is not followed to its end, outside its image. ${recipeProblem}`);
  const primaryExports = [...exports, ...(await projects.runScript(primary, exports))];

  const others = new OtherProjects(projects, steps, primaryExports);
  for (const { repository } of projects.others)
    if (!deferred.includes(repository.name)) await others.add(repository.name);
  steps.finish();
  const variables = (): Promise<Record<string, string>> =>
    projects.finalVariables(primary, [...others.exports, ...primaryExports]);
  return {
    variables: await variables(),
    variablesIn: (name) => others.variablesIn(name),
    add: (name) => others.add(name).then(variables),
  };
}
