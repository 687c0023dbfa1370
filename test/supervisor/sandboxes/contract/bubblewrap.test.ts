import { describe } from 'vitest';
import { hasSystemProgram } from '../../../support/system-programs.ts';
import { bubblewrap } from '../harness.ts';
import { sandboxContract } from './index.ts';
import { reopensSnapshot } from './reopen.ts';

sandboxContract({
  name: 'bubblewrap',
  environment: async () => bubblewrap,
  available: hasSystemProgram('bwrap', 'bubblewrap'),
});

describe.skipIf(!hasSystemProgram('bwrap', 'bubblewrap'))('in bubblewrap without an overlay', () => {
  reopensSnapshot(async () => bubblewrap, 'copied');
});
