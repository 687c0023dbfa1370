import { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { Failure } from '../../shared/errors.ts';
import { masked } from '../../supervisor/logs/masked-stream.ts';
import type { StepResult } from '../../supervisor/sandboxes/sandbox.ts';
import type { Redactor } from '../../supervisor/secrets/redactor.ts';
import { ENVIRONMENT_LOG } from '../../supervisor/stages/checks/sandboxes.ts';
import type { SandboxOptions } from '../input/sandbox-options.ts';
import { openAfterFailure } from './failed-set-up.ts';
import { readItemHeads, type FactoryItem } from './item-heads.ts';
import { runLocally } from './local-run.ts';
import { targetOf } from './local-change.ts';
import { runInTerminal, SHELL, type ShellSandbox } from './terminal.ts';
import { plainTextStream } from './terminal-logs.ts';
import { readWorkingTree } from './working-tree.ts';

/** The status of a program that SIGPIPE has ended. */
const BROKEN_PIPE = 141;

/** Runs `command`, or else a shell, on the working tree around a folder or on an item's heads. Exits with its status. */
export async function shell(
  source: string | FactoryItem,
  command: string[],
  options: SandboxOptions,
): Promise<void> {
  const isInteractive = command.length === 0 && process.stdin.isTTY && process.stdout.isTTY;
  const result = await runLocally(options, async (run) => {
    const { job } = run;
    const change = await (typeof source === 'string'
      ? readWorkingTree(job, source)
      : readItemHeads(job, source));
    const { context, sandboxes } = await run.open(change);
    const opened = await sandboxes.open(
      { ...targetOf(change, command), keepsFailed: isInteractive },
      ENVIRONMENT_LOG,
    );
    if (opened.status === 'failed' && !isInteractive)
      throw new Failure(`The set-up failed. ${opened.reason}`);
    const ready =
      opened.status === 'failed'
        ? await openAfterFailure(context, opened)
        : { sandbox: opened.sandbox, context: await opened.contextIn() };
    if (!isInteractive)
      return runPiped(ready, command.length > 0 ? command : ['sh', '-c', `exec ${SHELL}`], job.redactor);
    job.logs.note('This is a copy: edits made here are not copied back. Leave with "exit" or Ctrl-D.');
    return runInTerminal(ready, job.logs);
  });
  if (result.kind !== 'exited') throw new Failure('The command ran out of memory (runner.limits.memoryMb).');
  process.exitCode = result.status;
}

async function runPiped(
  { sandbox, context }: ShellSandbox,
  argv: string[],
  redactor: Redactor,
): Promise<StepResult> {
  const [stdout, stderr] = [
    masked(relayTo(process.stdout), redactor),
    masked(relayTo(process.stderr), redactor),
  ];
  const readerGone = new AbortController();
  process.stdout.once('error', () => readerGone.abort());
  const result = await sandbox.run({
    ...context,
    argv,
    stdin: process.stdin,
    stdout,
    stderr,
    signal: readerGone.signal,
  });
  await Promise.all([finished(stdout.end()), finished(stderr.end())]);
  return result.kind === 'killed' ? { kind: 'exited', status: BROKEN_PIPE } : result;
}

/** A pipe or a file gets every byte, and a terminal nothing that it would obey. Ending the relay leaves `target` open. */
function relayTo(target: NodeJS.WriteStream): Writable {
  if (target.isTTY) return plainTextStream((text) => target.write(text));
  return new Writable({ write: (chunk: Buffer, _encoding, done) => void target.write(chunk, () => done()) });
}
