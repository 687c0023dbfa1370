import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { Failure, messageOf } from '../../shared/errors.ts';
import { RecipeFailure } from '../../shared/recipe/recipe.ts';
import type { Launched, Leftovers } from './back-end.ts';
import { connect } from './connection/connect.ts';
import { Link, quotable } from './connection/link.ts';
import { backEndOf } from './registry.ts';
import { discardFolder, removeFolder } from './remove-folder.ts';
import type { Environment, Sandbox, SandboxSpec } from './sandbox.ts';

/** What is needed to reopen a sandbox. It is plain JSON, so that a job folder can keep it. */
export type SandboxRecord = Pick<Sandbox, 'paths'> &
  Pick<SandboxSpec, 'name' | 'owner' | 'claim' | 'folder' | 'cache' | 'snapshot' | 'limits' | 'inputs'>;

/** A start that fails leaves nothing behind. */
export async function startSandbox(environment: Environment, spec: SandboxSpec): Promise<Sandbox> {
  const launched = await launch(environment, spec).catch(async (error: unknown) => {
    await removeFolder(spec.folder);
    throw error;
  });
  const destroy = async (): Promise<void> => {
    await launched.destroy();
    await (spec.trash === undefined ? removeFolder(spec.folder) : discardFolder(spec.folder, spec.trash));
  };
  return open({ ...launched, destroy }, spec, { reopens: false });
}

export function recordOf(spec: SandboxSpec, { paths }: Sandbox): SandboxRecord {
  const { name, owner, claim, folder, cache, limits, inputs } = spec;
  const snapshot = spec.snapshot && { id: spec.snapshot.id, folder: spec.snapshot.folder };
  return { name, owner, claim, folder, cache, snapshot, limits, inputs, paths };
}

/**
 * Ends what is left of a `reopenable` sandbox, and starts it again on its files, with no gateway and no services.
 * The files stay after a failure, and after `destroy`. Undefined when they are gone.
 */
export async function reopenSandbox(
  environment: Environment,
  { paths, ...record }: SandboxRecord,
): Promise<Sandbox | undefined> {
  if (!existsSync(record.folder)) return undefined;
  const spec: SandboxSpec = {
    ...record,
    reopenable: true,
    agents: [],
    onConnection: (connection) => connection.destroy(),
  };
  try {
    if (spec.snapshot && !existsSync(spec.snapshot.folder))
      throw new Failure('The snapshot that it started from is gone.');
    const launched = await backEndOf(environment).relaunch(environment, spec);
    return launched && (await open({ ...launched, paths }, spec, { reopens: true }));
  } catch (error) {
    throw new Failure(`The sandbox could not be reopened. ${messageOf(error)}`);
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

async function open(launched: Launched, spec: SandboxSpec, options: { reopens: boolean }): Promise<Sandbox> {
  const link = new Link(launched.stream);
  let destroying: Promise<void> | undefined;
  const destroy = (): Promise<void> => {
    link.lose('it was destroyed');
    return (destroying ??= launched.destroy());
  };

  try {
    const connected = await connect(link, launched, spec, options);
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
