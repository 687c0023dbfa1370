import { checkEngine, checkEngineMounts } from '../../docker/engine.ts';
import { removeContainers } from '../../docker/remove.ts';
import { NO_ADVICE, type BackEnd } from '../back-end.ts';
import type { Environment, ImageSettings } from '../sandbox.ts';
import { launchContainer, relaunchContainer } from './launch.ts';
import { containerSnapshots } from './snapshots.ts';
import { unheldLimits } from './unheld-limits.ts';

/** A container with no network, on Docker or Podman. */
export const container: BackEnd<Environment & ImageSettings> = {
  ...NO_ADVICE,
  isolates: true,
  mountsInputs: true,
  startsServices: true,
  snapshots: containerSnapshots,
  checkHost,
  async configure(_settings, images) {
    await checkHost();
    return { isolation: 'builtin:container', ...(await images.obtain()) };
  },
  describe({ image, services }) {
    const names = services?.list.map(({ name }) => name).join(', ');
    return `a container of ${image}${names ? `, beside the services ${names}` : ''}`;
  },
  launch: launchContainer,
  relaunch: relaunchContainer,
  async removeLeftovers(_environment, claim) {
    // The engine is already removing the container of each sandbox that was destroyed.
    if (!claim.areStopped) await removeContainers(claim);
  },
  async examine(sandbox, limits) {
    const unheld = await unheldLimits(sandbox, limits, ['memoryMb', 'processes']);
    return unheld === undefined ? [] : [unheld];
  },
};

async function checkHost(): Promise<void> {
  await checkEngine();
  await checkEngineMounts();
}
