import { pipeline, Readable } from 'node:stream';
import { execa, type Subprocess } from 'execa';
import { messageOf } from '../errors.ts';
import { signalProcess } from '../system/signal-process.ts';
import type { GitEnvironment } from './environment.ts';
import { GitFailure } from './failure.ts';

export interface Invocation extends GitEnvironment {
  args: string[];
}

/** A running git process. */
export interface Started {
  stdout: Readable;
  stderr: Readable;
  /** Once both outputs have ended: its exit status, or the signal that ended it. */
  exit: Promise<number | string>;
  stop: () => void;
}

export const NO_GIT = 'git is not on the PATH. Install git 2.39 or later.';

/** Detached, git has no terminal for ssh to prompt on, and one signal to its process group reaches every helper. */
export const STREAMING = { detached: true, extendEnv: false, buffer: false, reject: false } as const;

export function startGit({ args, inherited, own }: Invocation, input: string | Readable): Started {
  const child = execa('git', args, { ...STREAMING, env: { ...inherited, ...own } });
  let inputError: Error | undefined;
  const exit = child.then(({ exitCode, signal, code, cause }) => {
    // Git would blame the bytes that it got.
    if (inputError) throw inputError;
    const ending = exitCode ?? signal;
    if (ending !== undefined) return ending;
    throw code === 'ENOENT' ? new GitFailure(NO_GIT) : notStarted(cause);
  });
  // Git may exit before it has read everything. Its exit status then tells why.
  child.stdin.on('error', () => {});
  if (input instanceof Readable) {
    input.on('error', (error) => {
      if (child.stdin.writable) inputError = error;
    });
    pipeline(input, child.stdin, () => {});
  } else child.stdin.end(input);
  return { stdout: child.stdout, stderr: child.stderr, exit, stop: () => stopGroup(child) };
}

export function notStarted(error: unknown): GitFailure {
  return new GitFailure(`git did not start: ${messageOf(error)}`);
}

/** SIGTERM, since git then removes its lock files. */
export function stopGroup({ pid, stdout, stderr }: Pick<Subprocess, 'pid' | 'stdout' | 'stderr'>): void {
  if (pid !== undefined) signalProcess(-pid, 'SIGTERM');
  // A helper that left the group, such as a shared ssh connection, would keep these open.
  stdout?.destroy();
  stderr?.destroy();
}
