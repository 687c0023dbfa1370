import { SETUP_SCRIPT } from '../../shared/prepare/files.ts';
import { PREPARE_FUNCTIONS } from '../../shared/prepare/functions.ts';
import type { PrepareFile } from '../../shared/prepare/prepare-file.ts';
import { shellQuoted } from '../../shared/text.ts';
import { checkoutContext, checkoutPath } from '../checkout/checkout.ts';
import type { Source } from '../checkout/source.ts';
import type { JobContext } from '../claim/context.ts';
import { applyExports, collectExports, type Exports } from './exports.ts';
import { findSetUpFiles, type SetUpFiles } from './find-set-up-files.ts';
import {
  followRecipe,
  reportUnused,
  splitStages,
  whyImageIsUnused,
  type FollowedRecipe,
} from './follow-recipe.ts';
import { readPrepareFile, type PrepareResult } from './prepare-step.ts';
import { readRecipe } from './read-recipe.ts';
import { installRuntimes } from './runtimes.ts';
import { SetUpFailed, type SetUpSteps, type StepContext } from './set-up-steps.ts';
import { runSetupScript } from './setup-script.ts';

const FUNCTIONS = Object.values(PREPARE_FUNCTIONS).join('\n');

/** A checkout whose runtimes are installed. */
export interface Project {
  source: Source;
  context: StepContext;
  files: SetUpFiles;
  /** Only the primary's recipe is followed. */
  followed?: FollowedRecipe | undefined;
}

/** The parts of set-up that run in one sandbox's checkouts. Each throws `SetUpFailed` when a step fails. */
export class Projects {
  /** The repositories besides the primary that are checked out. */
  readonly others: Source[];
  readonly #claim: JobContext;
  readonly #steps: SetUpSteps;
  readonly #runnerVariables: string[];
  readonly #checkoutVariables: Record<string, string>;
  #recipeVariables: Record<string, string> = {};
  #profilePath: string | undefined;

  constructor(claim: JobContext, steps: SetUpSteps, checkedOut: string[]) {
    const sources = claim.sources.filter(({ repository }) => checkedOut.includes(repository.name));
    this.others = sources.slice(1);
    this.#claim = claim;
    this.#steps = steps;
    this.#runnerVariables = claim.sandboxes.variableNames(steps.sandbox);
    this.#checkoutVariables = checkoutContext(
      steps.sandbox,
      sources.map(({ repository }) => repository),
    ).env;
  }

  /** Like `open`, with the recipe's variables, which then hold for the other repositories too. */
  async openPrimary(): Promise<Project> {
    const { primary, details, environment, agents } = this.#claim;
    const recipe = details.mayHaveRecipe ? await readRecipe(primary, environment) : undefined;
    if (recipe) reportUnused(this.#steps, recipe, this.#claim);
    const cwd = checkoutPath(this.#steps.sandbox, primary.repository);
    const followed = recipe && (await followRecipe(this.#steps, recipe, cwd, agents.builder.program));
    this.#recipeVariables = followed?.variables ?? {};
    const project = await this.open(primary);
    await this.#savePathInProfile(project.context.env);
    return { ...project, followed };
  }

  /** Installs the runtimes that the checkout names. Those that a snapshot holds are only looked up. */
  async open(source: Source): Promise<Project> {
    const { name } = source.repository;
    const cwd = checkoutPath(this.#steps.sandbox, { name });
    const env = { ...this.#recipeVariables, ...this.#checkoutVariables };
    const files = await findSetUpFiles(this.#steps, name, { cwd, env });
    return {
      source,
      files,
      context: { cwd, env: await installRuntimes(this.#steps, name, files, { cwd, env }) },
    };
  }

  /** Runs the base commit's prepare step: the recipe's first two commands, and then the prepare file. */
  async prepare(project: Project, earlier: Exports[]): Promise<PrepareResult> {
    const file = await this.#prepareFile(project);
    const result = await this.#runRecipe(project, 'prepare', { exports: [] });
    if (!file) return result;
    const subject = `The prepare step of ${project.source.repository.name}`;
    const own = await this.#export(subject, project, [...earlier, ...result.exports], (context) =>
      // As an argument, the functions shift no line's number in the shell's messages.
      this.#steps.run(subject, {
        ...context,
        argv: ['sh', '-ec', `eval "$1"; shift; ${file.run}`, 'sh', FUNCTIONS],
      }),
    );
    return { ...result, exports: [...result.exports, own] };
  }

  /** Runs the recipe's other commands, and adds what they leave to `prepared`. */
  async finishRecipe(project: Project, prepared: PrepareResult): Promise<PrepareResult> {
    return prepared.recipeProblem === undefined ? this.#runRecipe(project, 'later', prepared) : prepared;
  }

  async runScript(project: Project, earlier: Exports[]): Promise<Exports[]> {
    const { scriptFirstLine } = project.files;
    if (scriptFirstLine === undefined) return [];
    const { name } = project.source.repository;
    const run = (context: StepContext): Promise<void> =>
      runSetupScript(this.#steps, name, scriptFirstLine, context);
    return [await this.#export(`${SETUP_SCRIPT} of ${name}`, project, earlier, run)];
  }

  async variablesOf({ context }: Project, exports: Exports[]): Promise<Record<string, string>> {
    return { ...(await applyExports(this.#steps, context, exports)), ...this.#checkoutVariables };
  }

  async finalVariables(project: Project, exports: Exports[]): Promise<Record<string, string>> {
    const variables = await this.variablesOf(project, exports);
    await this.#savePathInProfile(variables);
    return variables;
  }

  async #runRecipe(
    project: Project,
    part: 'prepare' | 'later',
    before: PrepareResult,
  ): Promise<PrepareResult> {
    const { followed, files } = project;
    const stages = followed ? splitStages(followed.recipe)[part] : [];
    if (!followed || stages.length === 0) return before;
    try {
      const own = await this.#export("the recipe's commands", project, before.exports, (context) =>
        followed.runCommands(stages, context),
      );
      return { exports: [...before.exports, own] };
    } catch (error) {
      if (!(error instanceof SetUpFailed)) throw error;
      // A recipe's commands were written for its image. Outside that image they may fail, and the repository's
      // own set-up decides whether the project is ready.
      const hasOwnSetUp =
        files.scriptFirstLine !== undefined || (await this.#prepareFile(project)) !== undefined;
      if (!hasOwnSetUp || whyImageIsUnused(followed.recipe, this.#claim) === undefined) throw error;
      return { ...before, recipeProblem: error.message };
    }
  }

  async #prepareFile({ source }: Project): Promise<PrepareFile | undefined> {
    return source.repository.primary && !this.#claim.details.mayPrepare ? undefined : readPrepareFile(source);
  }

  /** Runs steps that see the `earlier` exports, and returns their own. */
  async #export(
    subject: string,
    { context }: Project,
    earlier: Exports[],
    run: (context: StepContext) => Promise<void>,
  ): Promise<Exports> {
    const env = await applyExports(this.#steps, context, earlier);
    return collectExports(this.#steps, this.#runnerVariables, subject, { ...context, env }, run);
  }

  /**
   * Saves the PATH in `~/.profile`. Agents run their commands in a login shell, whose /etc/profile often resets
   * the PATH.
   */
  async #savePathInProfile({ PATH: path }: Record<string, string>): Promise<void> {
    if (path === undefined || path === this.#profilePath) return;
    this.#profilePath = path;
    const line = `export PATH=${shellQuoted(path)}:"$PATH"`;
    await this.#steps.read('Writing ~/.profile', {
      argv: ['sh', '-c', 'printf "%s\\n" "$1" >> "$HOME/.profile"', 'profile', line],
    });
  }
}
