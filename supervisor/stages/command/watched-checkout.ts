import { z } from 'zod';
import type { CheckoutPlace, UnpushedReport } from '../../../shared/claims/unpushed.ts';
import { Failure } from '../../../shared/errors.ts';
import type { Mirror } from '../../../shared/git/mirror.ts';
import { MAX_PATCH_BYTES } from '../../../shared/limits.ts';
import { cut, oneLine, printable } from '../../../shared/text.ts';
import { gitRemotePath } from '../../gateway/addresses.ts';
import type { Sandbox } from '../../sandboxes/sandbox.ts';
import { CapturedOutput } from '../../logs/captured-output.ts';
import { checkoutPath } from '../../checkout/checkout.ts';
import type { Source } from '../../checkout/source.ts';

/** Short enough that a step which hangs after a cancel leaves tear-down some of its five minutes. */
const STEP_MS = 2 * 60_000;

const STATUS = 'git status --porcelain --untracked-files=normal --ignore-submodules=none';

/**
 * Prints nothing when all work is pushed. It is a shell script because that is done before `outerlayer` could
 * start.
 */
const PROBE = `${STATUS} &&
  git rev-list -1 --ignore-missing HEAD --branches refs/stash --not "refs/remotes/origin/$1" "$2" &&
  git log -1 --walk-reflogs --grep-reflog='moving from [0-9a-f]\\{40\\}' --format=%h HEAD -- &&
  case $(git diff-tree -r "$2" HEAD) in *' 160000 '*) echo submodule ;; esac &&
  if [ -d .git/worktrees ]; then echo worktrees; fi`;

const Report: z.ZodType<UnpushedReport> = z.object({
  patch: z.string(),
  leftOut: z.int32().min(0),
  largest: z.array(z.string()),
});

/** One checkout of the build's sandbox. Git runs in there, and all that it says is untrusted. */
export class WatchedCheckout {
  readonly name: string;
  readonly mirror: Mirror;
  readonly #sandbox: Sandbox;
  readonly #cwd: string;
  readonly #env: Record<string, string>;
  readonly #location: CheckoutPlace;

  constructor(sandbox: Sandbox, { repository, mirror }: Source, env: Record<string, string>) {
    const { name, branch, start } = repository;
    this.name = name;
    this.mirror = mirror;
    this.#sandbox = sandbox;
    this.#cwd = checkoutPath(sandbox, { name });
    this.#env = env;
    const baselineFile = `${sandbox.paths.scratch}/baseline-${encodeURIComponent(name)}.json`;
    this.#location = {
      url: sandbox.gatewayUrl + gitRemotePath(name),
      branch,
      start,
      baselineFile,
      patchFile: `${sandbox.paths.scratch}/unpushed/${name}.patch`,
    };
  }

  /** Notes the changes that set-up made, which are not the agent's work. */
  async markBaseline(): Promise<void> {
    await this.#run([
      'sh',
      '-c',
      `[ -z "$(${STATUS})" ] || exec "$@"`,
      'baseline',
      ...this.#command('baseline'),
    ]);
  }

  get patchFile(): string {
    return this.#location.patchFile;
  }

  /** Applies `patchFile`. It changes nothing when that does not fit the checkout. */
  async restore(): Promise<void> {
    await this.#run(this.#command('restore'));
  }

  async mayHoldWork(): Promise<boolean> {
    const { branch, start } = this.#location;
    return (await this.#run(['sh', '-c', PROBE, 'probe', branch, start]).catch(unlessLost)) !== '';
  }

  /** Says what it pushed, if anything. */
  async push(signal: AbortSignal): Promise<string> {
    return oneLine(printable(await this.#run(this.#command('push'), { signal })));
  }

  async collect(): Promise<Omit<UnpushedReport, 'patch'> & { patch: Buffer }> {
    const output = await this.#run(this.#command('save'), { maxBytes: 1.5 * MAX_PATCH_BYTES });
    try {
      const report = Report.parse(JSON.parse(output));
      return { ...report, patch: Buffer.from(report.patch, 'base64') };
    } catch {
      throw new Failure('The sandbox gave no report that can be read.');
    }
  }

  #command(action: string): string[] {
    return [`${this.#sandbox.paths.programs}/outerlayer`, 'unpushed', action, JSON.stringify(this.#location)];
  }

  /** Returns the start of standard output, and throws a `Failure` unless the step exits 0. */
  async #run(
    argv: string[],
    {
      maxBytes = 200,
      signal = AbortSignal.timeout(STEP_MS),
    }: { maxBytes?: number; signal?: AbortSignal } = {},
  ): Promise<string> {
    const [stdout, stderr] = [new CapturedOutput(maxBytes), new CapturedOutput(64 * 1024)];
    // A project's options may name modules that our own Node cannot load.
    const env = { ...this.#env, NODE_OPTIONS: '' };
    const result = await this.#sandbox.run({ argv, cwd: this.#cwd, env, stdout, stderr, signal });
    if (result.kind === 'exited' && result.status === 0) return stdout.text();
    const errorOutput = oneLine(printable(stderr.text().replace(/^outerlayer: /, '')));
    throw new Failure(
      result.kind === 'exited' ? cut(errorOutput, 800) : 'It was stopped before it had finished.',
    );
  }
}

function unlessLost(error: unknown): undefined {
  if (!(error instanceof Failure)) throw error;
}
