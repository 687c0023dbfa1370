import { execa } from 'execa';
import { messageOf, UsageError } from '../../../shared/errors.ts';
import type { Limits } from '../../../shared/schemas/settings.ts';
import { findProgram } from '../../../shared/system/package-files.ts';
import { oneLine } from '../../../shared/text.ts';
import { explainDenial } from './denial.ts';
import { systemArguments } from './system-view.ts';

/** Steps see themselves as this user, whoever runs the runner. A root with no capabilities confuses `tar`. */
export const userId = '1000';

export const isolationArguments: string[] = [
  ['--unshare-all', '--unshare-user', '--uid', userId, '--gid', userId, '--hostname', 'sandbox'],
  ['--cap-drop', 'ALL', '--new-session', '--die-with-parent'],
  ['--proc', '/proc', '--dev', '/dev'],
].flat();

let takesSize: Promise<boolean> | undefined;

/**
 * Leaves /dev/shm as the one folder in memory. With half the limit, as in a container, it cannot crowd out every
 * step. `--size` came with bubblewrap 0.7.
 */
export async function sharedMemoryArguments({ memoryMb }: Limits): Promise<string[]> {
  takesSize ??= execa(findBubblewrap(), ['--help'], { reject: false }).then(({ stdout }) =>
    stdout.includes('--size'),
  );
  const size = (await takesSize) ? ['--size', String(memoryMb * 2 ** 19)] : [];
  return [...size, '--tmpfs', '/dev/shm', '--remount-ro', '/dev'];
}

export function findBubblewrap(): string {
  const program = findProgram('bwrap');
  if (program) return program;
  throw new UsageError(
    'bubblewrap is not installed: no bwrap is on the PATH. Install the package "bubblewrap".',
  );
}

/** Tries an empty sandbox, since many things can forbid one. */
export async function checkBubblewrap(): Promise<void> {
  const program = findBubblewrap();
  try {
    await execa(program, [...isolationArguments, ...systemArguments(), '/bin/sh', '-c', ':'], {
      extendEnv: false,
      env: {},
    });
  } catch (error) {
    const cause = /^bwrap: (.*?)\.?$/m.exec(messageOf(error))?.[1] ?? oneLine(messageOf(error));
    throw new UsageError(
      `bubblewrap cannot make a sandbox here (${cause}). ${explainDenial(program, cause)}`,
    );
  }
}
