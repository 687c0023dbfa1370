// The folders that steps can write. A snapshot is these folders, moved out of a sandbox that has ended.
import { existsSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { Failure, messageOf } from '../../../shared/errors.ts';
import { cut, oneLine } from '../../../shared/text.ts';
import { IN_FOLDER, type SnapshotSupport } from '../back-end.ts';
import { paths } from '../protocol.ts';
import { removeFolder } from '../remove-folder.ts';
import type { SandboxSpec, SnapshotLocation } from '../sandbox.ts';
import { findBubblewrap, isolationArguments } from './program.ts';
import { systemArguments } from './system-view.ts';
import type { BubblewrapEnvironment } from './tool-folders.ts';

const WRITABLE = [dirname(paths.work), '/tmp', '/var/tmp'];
/** A snapshot has this file when the host could not mount an overlay on it. */
const COPY_MARK = 'must-be-copied';

export const bubblewrapSnapshots: SnapshotSupport<BubblewrapEnvironment> = {
  ...IN_FOLDER,
  // The system is the host's own. These change whenever a package or a toolchain is installed or upgraded.
  async systemId({ toolFolders = [] }) {
    const places = ['/usr/bin', '/etc/ld.so.cache', ...toolFolders.map((folder) => join(folder, 'bin'))];
    return JSON.stringify([
      process.version,
      places.map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs),
    ]);
  },
  whyCopied,
};

/** Makes the folders below a sandbox's host folder, and returns the arguments that mount them. */
export async function mountWritable({ folder, snapshot, stopping }: SandboxSpec): Promise<string[]> {
  const mounts = WRITABLE.map(async (target) => {
    const own = join(folder, target);
    await mkdir(own, { recursive: true });
    if (!snapshot) return ['--bind', own, target];
    const saved = join(snapshot.folder, target);
    if (overlaid(snapshot)) return overlay(saved, own, target);
    await execa('cp', ['-aT', '--reflink=auto', '--', saved, own], {
      ...(stopping && { cancelSignal: stopping }),
    }).catch((error: unknown) => {
      throw new Failure(`The snapshot could not be copied. ${cut(oneLine(messageOf(error)), 500)}`);
    });
    return ['--bind', own, target];
  });
  return (await Promise.all(mounts)).flat();
}

/** The snapshot, if it lies below a sandbox's own folders. One that is copied into them is needed only once. */
export function overlaid(snapshot: SnapshotLocation | undefined): SnapshotLocation | undefined {
  return snapshot && !existsSync(join(snapshot.folder, COPY_MARK)) ? snapshot : undefined;
}

export async function moveWritable(folder: string, snapshot: SnapshotLocation): Promise<void> {
  for (const target of WRITABLE) {
    await mkdir(dirname(join(snapshot.folder, target)), { recursive: true });
    await rename(join(folder, target), join(snapshot.folder, target));
  }
  if ((await whyCopied(snapshot.folder)) !== undefined) await writeFile(join(snapshot.folder, COPY_MARK), '');
}

async function overlay(lower: string, upper: string, target: string): Promise<string[]> {
  await mkdir(`${upper}.work`, { recursive: true });
  return ['--overlay-src', lower, '--overlay', upper, `${upper}.work`, target];
}

/** Tries an overlay, since it needs bubblewrap 0.11, Linux 5.11 and a file system that can hold one. */
async function whyCopied(parent: string): Promise<string | undefined> {
  const folder = await mkdtemp(join(parent, '.overlay-'));
  try {
    const [lower, upper] = [join(folder, 'lower'), join(folder, 'upper')];
    await Promise.all([mkdir(join(lower, 'folder'), { recursive: true }), mkdir(upper)]);
    await writeFile(join(lower, 'folder', 'file'), '');
    const args = [...isolationArguments, ...systemArguments(), ...(await overlay(lower, upper, '/tmp'))];
    const line = 'echo >> /tmp/folder/file && rm -r /tmp/folder && mkdir /tmp/folder';
    const { failed, stderr } = await execa(findBubblewrap(), [...args, '/bin/sh', '-c', line], {
      extendEnv: false,
      reject: false,
    });
    return failed
      ? `bubblewrap cannot mount an overlay here (${oneLine(stderr)}). That needs bubblewrap 0.11, Linux 5.11, and the home on a local file system`
      : undefined;
  } finally {
    await removeFolder(folder);
  }
}
