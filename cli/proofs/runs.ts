import { once } from 'node:events';
import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir, mkdtemp, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { strictScript } from '../../shared/commands/strict-script.ts';
import { withFiles } from '../../shared/commands/with-files.ts';
import { excerpt } from '../../shared/documents/problem.ts';
import { messageOf } from '../../shared/errors.ts';
import { printable } from '../../shared/text.ts';
import type { Tests } from './find-tests.ts';
import { NotRecorded } from './not-recorded.ts';

const FOLLOW_MS = 200;

/** What a run left behind. */
export interface Run {
  proofFolder: string;
  outputFile: string;
  /** Where it may have written JUnit XML. */
  report: string;
}

/** Runs shell lines at the checkout's root, and shows their output on standard error. */
export class Runs {
  readonly #root: string;
  readonly #scratch: string;
  readonly #tests = new Map<string, Promise<Run>>();
  readonly #suites = new Map<string, Promise<Run>>();

  constructor(root: string, scratch: string) {
    this.#root = root;
    this.#scratch = scratch;
  }

  async setUp(lines: string[]): Promise<void> {
    for (const line of lines) await this.#run('set-up failed', line, strictScript(line), []);
  }

  /** Proofs with the same command and test files share one run. */
  test({ command, files }: Tests): Promise<Run> {
    const { script, args } = withFiles(command, files);
    const key = JSON.stringify([script, args]);
    const shown = command.replaceAll('{files}', () => args.join(' '));
    const run = this.#tests.get(key) ?? this.#run('its tests failed', shown, strictScript(script), args);
    this.#tests.set(key, run);
    return run;
  }

  /** Runs a suite of `tests.yaml` once, for its report. Other tests than a proof's may fail in it. */
  suite(command: string): Promise<Run> {
    const run = this.#suites.get(command) ?? this.#run(undefined, command, command, []);
    this.#suites.set(command, run);
    return run;
  }

  /** The output goes to a file, since a server that the line leaves running would hold a pipe open. */
  async #run(failure: string | undefined, shown: string, script: string, args: string[]): Promise<Run> {
    const folder = await mkdtemp(join(this.#scratch, 'run-'));
    const run = {
      proofFolder: join(folder, 'proofs'),
      outputFile: join(folder, 'output.log'),
      report: join(folder, 'report.xml'),
    };
    await mkdir(run.proofFolder);
    await writeFile(run.outputFile, `$ ${printable(shown)}\n`);
    const ending = this.#shell(script, args, run);
    await follow(run.outputFile, ending);
    const problem = await ending;
    if (failure && problem !== undefined) throw new NotRecorded(`${failure}: "${excerpt(shown)}" ${problem}`);
    return run;
  }

  /** Says what went wrong, if anything did. */
  async #shell(script: string, args: string[], run: Run): Promise<string | undefined> {
    const output = createWriteStream(run.outputFile, { flags: 'a' });
    try {
      await once(output, 'open');
      const { exitCode, signal, cause } = await execa('sh', ['-c', script, 'sh', ...args], {
        cwd: this.#root,
        env: { OUTERLAYER_PROOF_DIR: run.proofFolder, OUTERLAYER_TEST_REPORT: run.report },
        // The shell gets the open file itself, and no pipe.
        stdio: ['ignore', output, output],
        cleanup: false,
        reject: false,
      });
      if (signal) return `was ended by ${signal}`;
      if (exitCode === undefined) throw cause;
      return exitCode === 0 ? undefined : `exited with status ${exitCode}`;
    } catch (error) {
      return `did not start (${messageOf(error)})`;
    } finally {
      output.close();
    }
  }
}

/** Copies a growing file to standard error, up to its length when `ending` settles. */
async function follow(file: string, ending: Promise<unknown>): Promise<void> {
  const ended = ending.then(() => true);
  for (let start = 0, isLast = false; !isLast;) {
    isLast = await Promise.race([ended, sleep(FOLLOW_MS, false, { ref: false })]);
    const { size } = await stat(file);
    if (size <= start) continue;
    for await (const chunk of createReadStream(file, { start, end: size - 1 }) as AsyncIterable<Buffer>) {
      if (!process.stderr.write(chunk)) await once(process.stderr, 'drain');
    }
    start = size;
  }
}
