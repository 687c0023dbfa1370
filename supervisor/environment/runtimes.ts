import { z } from 'zod';
import { SetUpFailed, type StepContext, type SetUpSteps } from './set-up-steps.ts';
import { wrongVersions } from './runtime-versions.ts';
import type { SetUpFiles } from './find-set-up-files.ts';

const Variables = z.record(z.string().regex(/^[^=\0]+$/), z.string().regex(/^[^\0]*$/));

/** Installs what a checkout's version files name, and returns `env` with the variables of `mise env`. */
export async function installRuntimes(
  steps: SetUpSteps,
  name: string,
  { versionFiles, hasMise }: SetUpFiles,
  context: StepContext,
): Promise<Record<string, string>> {
  if (versionFiles.length === 0) return context.env;
  if (!hasMise) {
    steps.note(`The sandbox has no mise, so nothing is installed for ${versionFiles.join(', ')} of ${name}.`);
    for (const line of await wrongVersions(steps, versionFiles, context)) steps.suspect(line);
    return context.env;
  }
  const { cwd } = context;
  const env = {
    MISE_YES: '1',
    MISE_TRUSTED_CONFIG_PATHS: cwd,
    // Without this, mise passes over files such as .nvmrc.
    MISE_IDIOMATIC_VERSION_FILE_ENABLE_TOOLS: 'node,python,ruby,go,java,bun',
    ...context.env,
  };
  await steps.run(`"mise install" in ${name}`, { cwd, env, argv: ['mise', 'install'] });
  const printed = await steps.read(`"mise env" in ${name}`, { cwd, env, argv: ['mise', 'env', '--json'] });
  try {
    return { ...env, ...Variables.parse(JSON.parse(printed)) };
  } catch {
    throw new SetUpFailed(`"mise env --json" in ${name} printed no JSON object of variables.`);
  }
}
