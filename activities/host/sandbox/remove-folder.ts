import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const execute = promisify(execFile);

/**
 * Removes a folder that a sandbox could write. Neither program follows a link that it meets, and unlike
 * `fs.rm` they cope with a tree that is deeper than the longest path.
 */
export async function removeFolder(folder: string): Promise<void> {
  const options = { env: { PATH: '/usr/bin:/bin' }, maxBuffer: 64 * 1024 };
  try {
    await execute('rm', ['-rf', '--', folder], options);
  } catch {
    await execute('chmod', ['-R', 'u+rwX', '--', folder], options);
    await execute('rm', ['-rf', '--', folder], options);
  }
}
