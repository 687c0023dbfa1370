import { PassThrough, type Readable, type Writable } from 'node:stream';
import { pipeline as pipe } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Access } from '../schemas/claims.ts';
import { tracer } from '../tracing/tracing.ts';
import { noteDamage } from './damage.ts';
import { gitEnvironment, type Setting } from './environment.ts';
import { withoutProgress, GitFailure, GitOutage, withoutCredentials } from './failure.ts';
import { isOverNetwork, tellsOfOutage, tellsOfUnknownToken } from './passing-failures.ts';
import { startGitInShell, suitsShell } from './shells.ts';
import { startGit, type Started } from './start.ts';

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
  errorOutput: string;
  /** It failed because the origin's server is away. */
  isOriginAway: boolean;
}

const SILENCE_MS = 10 * 60_000;
const MAX_STDERR_LENGTH = 16_384;
const NEW_TOKEN_PAUSES_MS = [1000, 2000, 3000, 4000];

const running = new Set<() => void>();
process.on('exit', () => running.forEach((stop) => stop()));

/** Runs git in the bare repository `folder` and returns what it printed. Throws a `GitFailure` unless it exits 0. */
export async function git(folder: string, args: string[], options: GitOptions = {}): Promise<Buffer> {
  const result = await tryGit(folder, args, options);
  if (result.exitCode !== 0) throw failureOf(args, result);
  return result.stdout;
}

/** What `write` has git print. If that fails, the stream ends in an error, so a part is not taken for the whole. */
export function streamOf(write: (output: Writable) => Promise<unknown>): Readable {
  const output = new PassThrough();
  write(output).then(
    () => output.end(),
    (error: Error) => output.destroy(error),
  );
  return output;
}

export function failureOf(
  [command]: string[],
  { exitCode, errorOutput, isOriginAway }: GitResult,
): GitFailure {
  return new (isOriginAway ? GitOutage : GitFailure)(
    `git ${command} failed: ${errorOutput || `exit status ${exitCode}`}`,
    exitCode,
  );
}

/** Like `git`, but any exit status is a result. */
export function tryGit(folder: string, args: string[], options: GitOptions = {}): Promise<GitResult> {
  if (!options.access) return runOnce(folder, args, options);
  return tracer.span(`git ${args[0]}`, {}, async () => {
    const result = await runOnOrigin(folder, args, options);
    if (result.exitCode !== 0) tracer.note({ 'process.exit.code': result.exitCode }, 'GitFailure');
    return result;
  });
}

async function runOnOrigin(folder: string, args: string[], options: GitOptions): Promise<GitResult> {
  for (const pauseMs of options.access?.isNew ? NEW_TOKEN_PAUSES_MS : []) {
    const result = await runOnce(folder, args, options);
    if (result.exitCode === 0 || !tellsOfUnknownToken(result.errorOutput)) return result;
    await sleep(pauseMs, undefined, { signal: options.signal });
  }
  return runOnce(folder, args, options);
}

async function runOnce(folder: string, args: string[], options: GitOptions): Promise<GitResult> {
  const { access, input, output, silenceMs = SILENCE_MS, signal } = options;
  signal?.throwIfAborted();
  const { stdout, stderr, exit, stop } = start([`--git-dir=${folder}`, ...args], options);
  const failed = new AbortController();
  const fail = (reason: unknown): void => {
    failed.abort(reason);
    stop();
  };
  const abort = (): void => fail(signal?.reason);
  const Silence = isOverNetwork(access) ? GitOutage : GitFailure;
  const silence = setTimeout(
    () => fail(new Silence(`git ${args[0]} was silent for ${silenceMs / 1000} s and was stopped.`)),
    silenceMs,
  );
  running.add(stop);
  signal?.addEventListener('abort', abort);

  const chunks: Buffer[] = [];
  let errors = '';
  stderr.setEncoding('utf8').on('data', (text: string) => {
    errors = (errors + text).slice(-MAX_STDERR_LENGTH);
    silence.refresh();
  });
  stdout.on('data', (chunk: Buffer) => {
    if (!output) chunks.push(chunk);
    silence.refresh();
  });
  const copied = output && pipe(stdout, output, { end: false }).catch(fail);
  if (typeof input === 'object') input.on('data', () => silence.refresh());

  try {
    const [exitCode] = await Promise.all([exit, copied]);
    failed.signal.throwIfAborted();
    if (typeof exitCode === 'string') throw new GitFailure(`git ${args[0]} was ended by ${exitCode}.`);
    const errorOutput = withoutCredentials(withoutProgress(errors), access);
    const isOriginAway = exitCode !== 0 && isOverNetwork(access) && tellsOfOutage(errorOutput);
    const result = { exitCode, stdout: Buffer.concat(chunks), errorOutput, isOriginAway };
    // Git answers as if an object that it cannot read did not exist, which could hide a validator or a change.
    if (noteDamage(folder, errorOutput) && exitCode <= 1 && !access) throw failureOf(args, result);
    return result;
  } catch (error) {
    throw failed.signal.aborted ? failed.signal.reason : error;
  } finally {
    clearTimeout(silence);
    running.delete(stop);
    signal?.removeEventListener('abort', abort);
  }
}

function start(
  args: string[],
  { access, input = '', output, settings = [], variables }: GitOptions,
): Started {
  const { inherited, own } = gitEnvironment(access, settings);
  const invocation = { args, inherited, own: { ...own, ...variables } };
  return !output && typeof input === 'string' && suitsShell(invocation, input)
    ? startGitInShell(invocation, input)
    : startGit(invocation, input);
}
