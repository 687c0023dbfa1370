import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from './run.ts';

/** Packs what the commit reaches and nothing else. Returns the pack's file and its indexes, all below `into`. */
export async function writePack(folder: string, commit: string, into: string): Promise<string[]> {
  const packs = join(into, 'pack');
  await Promise.all([mkdir(packs), mkdir(join(into, 'info'))]);
  await writeFile(join(into, 'info/alternates'), `${join(folder, 'objects')}\n`);
  await git(folder, ['pack-objects', '--revs', '--delta-base-offset', '--progress', join(packs, 'pack')], {
    input: `${commit}\n`,
    settings: [['core.fsync', 'none']],
    // Git writes its draft among the objects, and the mirror may be on another disk.
    variables: { GIT_OBJECT_DIRECTORY: into },
  });
  return (await readdir(packs)).map((name) => join(packs, name));
}
