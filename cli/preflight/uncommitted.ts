import { execFile } from 'node:child_process';
import { isAbsolute } from 'node:path';
import { promisify } from 'node:util';
import { gitEnvironment } from '../../shared/git/environment.ts';

const STATUS = [
  '--no-optional-locks',
  'status',
  '--porcelain',
  '--untracked-files=normal',
  '--ignored=matching',
];

/** Whether `location` is a checkout whose `.outerlayer/` differs from its last commit, or is ignored by git. */
export async function hasUncommittedPolicy(location: string): Promise<boolean> {
  if (!isAbsolute(location)) return false;
  const { inherited, own } = gitEnvironment({ url: location }, []);
  const options = { cwd: location, env: { ...inherited, ...own } };
  return promisify(execFile)('git', [...STATUS, '--', ':/.outerlayer'], options).then(
    // An ignored file such as .DS_Store is no part of the policy.
    ({ stdout }) => /^[^!\n]|(\/|\.ya?ml)$/m.test(stdout),
    // A bare repository has no working tree.
    () => false,
  );
}
