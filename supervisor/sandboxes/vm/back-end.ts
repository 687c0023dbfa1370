import { VmSettings } from '../../../shared/schemas/settings.ts';
import { checkEngine, obtainImage } from '../../docker/engine.ts';
import { removeContainers } from '../../docker/remove.ts';
import { IN_FOLDER, NO_ADVICE, type BackEnd } from '../back-end.ts';
import { checkVm, checkVmParts } from './check.ts';
import { launchVm, type VmEnvironment } from './launch.ts';

/** A QEMU microVM that boots a container image, with a kernel of its own. */
export const vm: BackEnd<VmEnvironment> = {
  ...NO_ADVICE,
  isolates: true,
  // It copies its inputs to a drive before it boots.
  mountsInputs: false,
  startsServices: false,
  // A snapshot is the drive that a guest wrote to. QEMU keeps a later guest's writes in a file of its own.
  snapshots: {
    ...IN_FOLDER,
    systemId: async ({ image }) => (await obtainImage(image)).Id,
    whyCopied: async () => undefined,
  },
  async checkHost(settings) {
    await checkVmParts(settings.vm ?? VmSettings.parse({}));
    await checkEngine();
  },
  async configure(settings, images) {
    const machine = await checkVm(settings.vm);
    await checkEngine();
    return { isolation: 'builtin:vm', ...(await images.obtain()), machine };
  },
  describe: ({ image, machine }) =>
    `a microVM of ${image} (${machine.accelerator === 'kvm' ? 'with KVM' : 'emulated, which is slow'})`,
  launch: launchVm,
  // A killed guest loses its cache, so any recent file may be torn. A snapshot's overlay goes with QEMU.
  relaunch: async () => undefined,
  async removeLeftovers(_environment, claim) {
    // The image is exported through a container.
    if (!claim.areStopped) await removeContainers(claim);
  },
};
