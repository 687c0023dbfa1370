import { describe } from 'vitest';
import { reopensFiles } from './reopen.ts';

// The rest of the contract needs isolation, which hooks do not give.
describe('under hooks', () => {
  reopensFiles(async () => ({ isolation: 'hooks' }));
});
