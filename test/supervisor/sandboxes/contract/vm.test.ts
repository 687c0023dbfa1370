import { hasVm } from '../../../support/vm.ts';
import { vm } from '../harness.ts';
import { sandboxContract } from './index.ts';

sandboxContract({ name: 'microVM', environment: vm, available: hasVm(), isEmulated: true, losesFiles: true });
