import { describe } from 'vitest';
import type { BackEnd } from '../harness.ts';
import { destroyContract } from './destroy.ts';
import { filesContract } from './files.ts';
import { gatewayContract } from './gateway.ts';
import { isolationContract } from './isolation.ts';
import { reopenContract } from './reopen.ts';
import { snapshotContract } from './snapshots.ts';
import { stepsContract } from './steps.ts';

/** What every back end must do. Destroying comes late, so that the other cases can share one sandbox. */
export function sandboxContract(backEnd: BackEnd) {
  describe.skipIf(!backEnd.available)(`in ${backEnd.name}`, () => {
    for (const part of [
      stepsContract,
      filesContract,
      gatewayContract,
      isolationContract,
      snapshotContract,
      reopenContract,
      destroyContract,
    ])
      part(backEnd);
  });
}
