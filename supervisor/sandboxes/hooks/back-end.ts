import { UsageError } from '../../../shared/errors.ts';
import type { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { NO_ADVICE, type BackEnd } from '../back-end.ts';
import { chosenLimits, settingsOf } from '../chosen-limits.ts';
import type { Environment } from '../sandbox.ts';
import { cleanUp, endProcessesOf } from './clean-up.ts';
import { launchOnHost } from './launch.ts';

/** No sandbox at all: steps run on the host, between the operator's two scripts. */
export const hooks: BackEnd<Environment & { cleanup?: string | undefined }> = {
  ...NO_ADVICE,
  isolates: false,
  mountsInputs: false,
  startsServices: false,
  snapshots: undefined,
  checkHost,
  async configure(settings) {
    await checkHost(settings);
    return { isolation: 'hooks', ...settings.hooks };
  },
  describe: () => 'none (hooks): the build runs on this host, with no judge and no host checks',
  launch: (_environment, spec) => launchOnHost(spec),
  async relaunch(_environment, spec) {
    await endProcessesOf(spec.claim);
    return launchOnHost(spec);
  },
  removeLeftovers: ({ cleanup }, { claim, folder }) => cleanUp(cleanup, claim, folder),
};

async function checkHost({ limits }: Partial<RunnerSettings>): Promise<void> {
  const chosen = chosenLimits(limits);
  if (chosen.length > 0)
    throw new UsageError(
      `Under hooks, nothing enforces ${settingsOf(chosen)}. Remove that, and limit the machine itself.`,
    );
}
