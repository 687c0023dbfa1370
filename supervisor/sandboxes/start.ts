import { mkdir } from 'node:fs/promises';
import { Failure, messageOf } from '../../shared/errors.ts';
import { RecipeFailure } from '../../shared/recipe/recipe.ts';
import type { Launched, Leftovers } from './back-end.ts';
import { connect } from './connection/connect.ts';
import { Link, quotable } from './connection/link.ts';
import { backEndOf } from './registry.ts';
import { discardFolder, removeFolder } from './remove-folder.ts';
import type { Environment, Sandbox, SandboxSpec } from './sandbox.ts';

/** A start that fails leaves nothing behind. */
export async function startSandbox(environment: Environment, spec: SandboxSpec): Promise<Sandbox> {
  const launched = await launch(environment, spec).catch(async (error: unknown) => {
    await removeFolder(spec.folder);
    throw error;
  });
  const link = new Link(launched.stream);
  let destroying: Promise<void> | undefined;
  const destroy = (): Promise<void> =>
    (destroying ??= (async () => {
      link.lose('it was destroyed');
      await launched.destroy();
      await (spec.trash === undefined ? removeFolder(spec.folder) : discardFolder(spec.folder, spec.trash));
    })());

  try {
    const connected = await connect(link, launched, spec);
    const run: Sandbox['run'] = (step) => connected.run(step);
    const sandbox = { ...connected, run: (await launched.holdLimits?.(run)) ?? run };
    await launched.services?.start(sandbox);
    return {
      ...sandbox,
      serviceNames: launched.services?.names,
      saveAs: (snapshot) => launched.save(snapshot, sandbox).finally(destroy),
      destroy,
    };
  } catch (error) {
    await destroy();
    if (error instanceof RecipeFailure) throw error;
    throw new Failure(`The sandbox did not start. ${quotable(launched.errorOutput()) || messageOf(error)}`);
  }
}

/** Removes what a claim's supervisor left, and the parent of its sandboxes' folders. */
export async function removeSandboxes({
  environment,
  ...claim
}: Leftovers & { environment: Environment }): Promise<void> {
  await backEndOf(environment).removeLeftovers(environment, claim);
  await removeFolder(claim.folder);
}

async function launch(environment: Environment, spec: SandboxSpec): Promise<Launched> {
  await mkdir(spec.folder, { recursive: true, mode: 0o700 });
  return backEndOf(environment).launch(environment, spec);
}
