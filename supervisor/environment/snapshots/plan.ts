import { createHash } from 'node:crypto';
import { BRANCH_PREFIX, findRef } from '../../../shared/git/refs.ts';
import { VERSION_FILES } from '../../../shared/prepare/files.ts';
import type { PrepareFile } from '../../../shared/prepare/prepare-file.ts';
import type { Source } from '../../checkout/source.ts';
import type { JobContext } from '../../claim/context.ts';
import type { SnapshotSupport } from '../../sandboxes/back-end.ts';
import { splitStages } from '../follow-recipe.ts';
import { readPrepareFile } from '../prepare-step.ts';
import { readRecipe } from '../read-recipe.ts';
import { inputMatcher, readInputs } from './inputs.ts';

/** What a claim's snapshot is made of. */
export interface SnapshotPlan {
  /** Differs whenever the snapshot could, except for the inputs that only running the step shows. */
  key: string;
  isInput: (path: string) => boolean;
  /** Empty when the repository only names runtimes. */
  commands: string[];
  file: PrepareFile | undefined;
}

/** Reads the primary's base commit. Undefined when it has no prepare step and names no runtimes. */
export async function planSnapshot(
  claim: JobContext,
  support: SnapshotSupport,
): Promise<SnapshotPlan | undefined> {
  const { primary, details, environment, settings } = claim;
  const { mirror, repository } = primary;
  const [file, recipe, system, isShared] = await Promise.all([
    readPrepareFile(primary),
    details.mayHaveRecipe ? readRecipe(primary, environment) : undefined,
    support.systemId(environment),
    isOnDefaultBranch(primary),
  ]);
  const stages = recipe ? splitStages(recipe).prepare : [];
  const commands = [...stages.flat().flatMap(({ argv }) => argv), ...(file ? [file.run] : [])];
  const isInput = inputMatcher(file?.inputs, commands);
  const inputs = await readInputs(mirror, repository.base, isInput);
  if (commands.length === 0 && !VERSION_FILES.some((path) => inputs.has(path))) return undefined;
  // A step may pass over a submodule that could not be served, and its snapshot must not outlast that.
  const submodules = inputs.has('.gitmodules')
    ? await claim.submodules.at(repository.name, repository.base)
    : undefined;
  const parts = {
    factory: details.factory,
    repository: repository.name,
    // A pull request can be based on another item's branch, whose files must not reach the default branch's claims.
    base: isShared ? undefined : repository.base,
    environment,
    system,
    env: settings.env,
    step: [
      file?.run,
      [file?.inputs, file?.rebuilt],
      stages,
      recipe?.folder,
      recipe?.layers.map(({ containerEnv, remoteEnv }) => [containerEnv, remoteEnv]),
    ],
    inputs: [...inputs],
    emptySubmodules: submodules?.absent.map(({ path }) => path),
  };
  const key = createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24);
  return { key, isInput, commands, file };
}

async function isOnDefaultBranch({ mirror, repository: { base, defaultBranch } }: Source): Promise<boolean> {
  const head = findRef(await mirror.refs(), BRANCH_PREFIX + defaultBranch);
  return head === base || (head !== undefined && (await mirror.isAncestor(base, head)));
}
