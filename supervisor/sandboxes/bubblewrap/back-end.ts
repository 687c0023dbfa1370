import { UsageError } from '../../../shared/errors.ts';
import type { RunnerSettings } from '../../../shared/schemas/settings.ts';
import { NO_ADVICE, type BackEnd } from '../back-end.ts';
import { chosenLimits } from '../chosen-limits.ts';
import { endFirstProcess } from './first-process.ts';
import { launchBubblewrap } from './launch.ts';
import { checkBubblewrap } from './program.ts';
import { checkToolFolders, type BubblewrapEnvironment } from './tool-folders.ts';
import { checkToolchains, unseenTools } from './unseen-tools.ts';
import { bubblewrapSnapshots, overlaid } from './writable-folders.ts';

/** Linux namespaces around the host's own system folders. It needs no daemon, image or root. */
export const bubblewrap: BackEnd<BubblewrapEnvironment> = {
  ...NO_ADVICE,
  isolates: true,
  mountsInputs: true,
  startsServices: false,
  snapshots: bubblewrapSnapshots,
  checkHost,
  async configure(settings) {
    await checkHost(settings);
    return { isolation: 'builtin:bubblewrap', toolFolders: settings.toolFolders };
  },
  describe: () => 'bubblewrap',
  launch: launchBubblewrap,
  async relaunch(environment, spec) {
    await endFirstProcess(spec.folder);
    return launchBubblewrap(environment, { ...spec, snapshot: overlaid(spec.snapshot) });
  },
  // Nothing is left to remove: the processes end with the supervisor, and the files are all in the host folder.
  removeLeftovers: async () => {},
  hostChecks: ({ toolFolders }) => ({ toolchains: () => checkToolchains(toolFolders) }),
  toolFoldersFor: (programs) => unseenTools([], programs).map(({ folder }) => folder),
};

async function checkHost(settings: Partial<RunnerSettings>): Promise<void> {
  checkToolFolders(settings.toolFolders ?? [], settings);
  if (chosenLimits(settings.limits).includes('cpus'))
    throw new UsageError(
      'bubblewrap cannot enforce runner.limits.cpus. Remove that setting, or use a container.',
    );
  await checkBubblewrap();
}
