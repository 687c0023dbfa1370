import { statfsSync } from 'node:fs';

/** What an account other than root can still write on the file system that holds `path`. */
export function freeDiskMb(path: string): number {
  const { bavail, bsize } = statfsSync(path);
  return (bavail * bsize) / 2 ** 20;
}
