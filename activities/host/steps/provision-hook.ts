import { failed, SUCCEEDED } from '../../../shared/claims/failed.ts';
import type { StepOutcome } from '../../../shared/temporal/contracts.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { runLimited, timeLimit } from './run-limited.ts';
import type { Site } from './site.ts';

/** Under hooks, the operator's script prepares the host before anything is checked out. */
export async function runProvisionHook(
  site: Site,
  sandbox: Sandbox,
  env: Record<string, string> | undefined,
): Promise<StepOutcome> {
  const { hooks, build } = site.settings;
  if (site.environment.isolation !== 'hooks' || hooks.provision === undefined) return SUCCEEDED;
  const outcome = await runLimited(
    sandbox,
    'The provision hook',
    timeLimit(build.setupMinutes, 'build.setupMinutes'),
    {
      argv: ['sh', '-c', hooks.provision],
      env,
      stdout: site.job.logs.open('setup.log'),
    },
  );
  return outcome.status === 'failed' ? failed('environment_failed', outcome.reason) : SUCCEEDED;
}
