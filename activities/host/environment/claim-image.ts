import { join } from 'node:path';
import { excerpt } from '../../../shared/documents/problem.ts';
import { UsageError } from '../../../shared/errors.ts';
import { RecipeFailure, type ImageBuild, type Recipe } from '../../../shared/recipe/recipe.ts';
import { findRemoteAdd } from '../../../shared/recipe/remote-add.ts';
import type { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { JsonFile } from '../../../shared/system/json-file.ts';
import { buildImage, imageNameOf, type Workshop } from '../sandbox/container/build-image.ts';
import { findImage, obtainImage } from '../sandbox/container/engine.ts';
import { namedImage } from '../sandbox/container/image-source.ts';
import { buildUniversalImage, universalPlan } from '../sandbox/container/universal.ts';
import type { Job } from '../steps/job.ts';
import type { Source } from '../steps/site.ts';
import { readBuildContext } from './build-context.ts';

const RETRY_MS = 24 * 60 * 60_000;

/** The build argument through which a Dockerfile starts from the universal image. */
const UNIVERSAL_ARGUMENT = 'OUTERLAYER_UNIVERSAL';

/** The recipe's image, or else `runner.image`, or else the universal one. */
export async function obtainClaimImage(
  job: Job,
  settings: RunnerSettings,
  primary: Source,
  recipe: Recipe | undefined,
): Promise<string> {
  const workshop: Workshop = {
    settings,
    owner: job.spec.owner,
    marks: job.runnerFolder.subfolder('images'),
    stopping: job.stopping,
    print: (text) => {
      if (!job.stopping.aborted) job.logs.open('image.log').write(text);
    },
  };
  const wanted = recipe?.image;
  let image: string;
  if (recipe && wanted) {
    image = await asRecipe(recipe, async () =>
      wanted.kind === 'named'
        ? obtainImage(wanted.name).then(() => wanted.name)
        : buildDockerfile(primary, wanted, workshop),
    );
  } else if (settings.image !== undefined) image = await namedImage(settings.image).obtain();
  else if (settings.isolation !== undefined) image = await buildUniversalImage(workshop);
  else image = await buildUniversalUnlessFailed(job, workshop);

  if (recipe?.user === undefined) return image;
  // As a layer, the user holds for every back end that starts from an image.
  const dockerfile = `FROM ${(await obtainImage(image)).Id}\nUSER ${recipe.user}\n`;
  return asRecipe(recipe, () => buildImage({ kind: 'recipe', dockerfile, network: 'none' }, workshop));
}

async function asRecipe({ path }: Recipe, obtain: () => Promise<string>): Promise<string> {
  try {
    return await obtain();
  } catch (error) {
    throw error instanceof UsageError ? new RecipeFailure(`${path}: ${error.message}`) : error;
  }
}

async function buildDockerfile(source: Source, build: ImageBuild, workshop: Workshop): Promise<string> {
  const { dockerfile, context } = await readBuildContext(source, build);
  const network = workshop.settings.build.dockerfileNetwork;
  const remote = network === 'none' ? findRemoteAdd(dockerfile) : undefined;
  if (remote !== undefined) {
    throw new RecipeFailure(
      `"${excerpt(remote)}" could fetch a URL, and runner.build.dockerfileNetwork is none. Use COPY for files.`,
    );
  }
  const args = { ...build.args };
  if (dockerfile.includes(UNIVERSAL_ARGUMENT)) args[UNIVERSAL_ARGUMENT] = await buildUniversalImage(workshop);
  try {
    const { target } = build;
    return await buildImage({ kind: 'recipe', dockerfile, context, args, target, network }, workshop);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const hint = network === 'none' ? ' RUN has no network (runner.build.dockerfileNetwork).' : '';
    throw new RecipeFailure(`${error.message} See image.log.${hint}`);
  }
}

/** A host that cannot build it would otherwise spend the time again on each claim. */
async function buildUniversalUnlessFailed(job: Job, workshop: Workshop): Promise<string> {
  const image = imageNameOf(universalPlan(workshop.settings.build.universalBase), workshop.owner);
  const record = new JsonFile<{ image: string; reason: string; at: number }>(
    join(job.runnerFolder.path, 'universal-failure.json'),
  );
  const last = record.read();
  if (last?.image === image && Date.now() - last.at < RETRY_MS && !(await findImage(image))) {
    throw new UsageError(`${last.reason} It is tried once a day, or when ${record.path} is removed.`);
  }
  try {
    return await buildUniversalImage(workshop);
  } catch (error) {
    if (error instanceof UsageError) record.write({ image, reason: error.message, at: Date.now() });
    throw error;
  }
}
