import { spawn } from 'node:child_process';
import { pipeline, type Readable, type Writable } from 'node:stream';
import { pipeline as pipe } from 'node:stream/promises';
import { hasCode, messageOf } from '../errors.ts';
import type { Access } from '../schemas/claims.ts';
import { gitEnvironment, type Setting } from './environment.ts';
import { complaintOf, GitFailure, withoutCredentials } from './failure.ts';

export interface GitOptions {
  /** Given when the command talks to an origin. */
  access?: Access;
  input?: string | Readable;
  /** Takes standard output in place of the result, and is left open. */
  output?: Writable;
  settings?: Setting[];
  variables?: Record<string, string>;
  /** Git is stopped when it neither reads nor prints for this long. */
  silenceMs?: number;
  signal?: AbortSignal;
}

export interface GitResult {
  exitCode: number;
  stdout: Buffer;
  /** The end of standard error, without progress or credentials. */
  complaint: string;
}

const SILENCE_MS = 10 * 60_000;
const MAX_STDERR_LENGTH = 16_384;

const running = new Set<() => void>();
process.on('exit', () => running.forEach((stop) => stop()));

/** Runs git in the bare repository `folder` and returns what it printed. Throws a `GitFailure` unless it exits 0. */
export async function git(folder: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const result = await tryGit(folder, args, options);
  if (result.exitCode !== 0) throw failureOf(args, result);
  return result.stdout;
}

export function failureOf([command]: string[], { exitCode, complaint }: GitResult): GitFailure {
  return new GitFailure(`git ${command} failed: ${complaint || `exit status ${exitCode}`}`, exitCode);
}

/** Like `git`, but any exit status is a result. It is not execa, whose import outlasts most git commands. */
export async function tryGit(folder: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  const { access, input, output, settings = [], variables, silenceMs = SILENCE_MS, signal } = options;
  signal?.throwIfAborted();
  // In a session of its own there is no terminal for ssh to prompt on, and one signal reaches every helper.
  const child = spawn('git', [`--git-dir=${folder}`, ...args], {
    env: { ...gitEnvironment(access, settings), ...variables },
    detached: true,
  });
  const exit = new Promise<number>((resolve, reject) => {
    child.on('error', (error) => reject(startFailure(error)));
    child.on('close', (code, ending) => {
      if (code === null) reject(new GitFailure(`git ${args[0]} was ended by ${ending}.`));
      else resolve(code);
    });
  });
  const stop = (): void => stopGroup(child.pid);
  const failed = new AbortController();
  const fail = (reason: unknown): void => {
    failed.abort(reason);
    stop();
    // A helper that left the group, such as a shared ssh connection, would keep these open.
    child.stdout.destroy();
    child.stderr.destroy();
  };
  const abort = (): void => fail(signal?.reason);
  const silence = setTimeout(
    () => fail(new GitFailure(`git ${args[0]} was silent for ${silenceMs / 1000} s and was stopped.`)),
    silenceMs,
  );
  running.add(stop);
  signal?.addEventListener('abort', abort);

  const chunks: Buffer[] = [];
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-MAX_STDERR_LENGTH);
    silence.refresh();
  });
  child.stdout.on('data', (chunk: Buffer) => {
    if (!output) chunks.push(chunk);
    silence.refresh();
  });
  const copied = output && pipe(child.stdout, output, { end: false }).catch(fail);
  // Git may exit before it has read everything. Its exit status then tells why.
  child.stdin.on('error', () => {});
  if (typeof input === 'object') {
    pipeline(input, child.stdin, () => {});
    input.on('data', () => silence.refresh());
  } else child.stdin.end(input);

  try {
    const [exitCode] = await Promise.all([exit, copied]);
    failed.signal.throwIfAborted();
    const complaint = withoutCredentials(complaintOf(stderr), access);
    return { exitCode, stdout: Buffer.concat(chunks), complaint };
  } catch (error) {
    throw failed.signal.aborted ? failed.signal.reason : error;
  } finally {
    clearTimeout(silence);
    running.delete(stop);
    signal?.removeEventListener('abort', abort);
  }
}

/** SIGTERM, since git then removes its lock files. */
function stopGroup(pid: number | undefined): void {
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGTERM');
  } catch (error) {
    if (!hasCode(error, 'ESRCH', 'EPERM')) throw error;
  }
}

function startFailure(error: unknown): GitFailure {
  return new GitFailure(
    hasCode(error, 'ENOENT')
      ? 'git is not on the PATH. Install git 2.39 or later.'
      : `git did not start: ${messageOf(error)}`,
  );
}
