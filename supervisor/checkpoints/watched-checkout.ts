import type { Readable, Writable } from 'node:stream';
import { z } from 'zod';
import {
  CONFLICTING_BRANCH,
  type CheckoutPlace,
  type Restored,
  type SavedWork,
  type UnpushedReport,
} from '../../shared/claims/unpushed.ts';
import { Failure } from '../../shared/errors.ts';
import { Commit, type ClaimRepository } from '../../shared/schemas/claims.ts';
import { cut, oneLine, parseJson, printable } from '../../shared/text.ts';
import { checkoutPath } from '../checkout/checkout.ts';
import { gitRemotePath } from '../gateway/addresses.ts';
import { CapturedOutput } from '../logs/captured-output.ts';
import type { Sandbox, Step } from '../sandboxes/sandbox.ts';

/** Short enough that a step which hangs after a cancel leaves tear-down some of its five minutes. */
const STEP_MS = 2 * 60_000;

const STATUS = 'git --no-optional-locks status --porcelain --untracked-files=normal --ignore-submodules=none';

/**
 * Prints nothing when all work is pushed. It is a shell script because that is done before `outerlayer` could
 * start.
 */
const PROBE = `${STATUS} &&
  git rev-list -1 --ignore-missing HEAD --branches refs/stash --not "refs/remotes/origin/$1" "$2" &&
  git log -1 --walk-reflogs --grep-reflog='moving from [0-9a-f]\\{40\\}' --format=%h HEAD -- &&
  case $(git diff-tree -r "$2" HEAD) in *' 160000 '*) echo submodule ;; esac &&
  if [ -d .git/worktrees ]; then echo worktrees; fi`;

/** With `--shallow`, what an excluded commit holds is left out though it is no ancestor, as an earlier checkpoint is not. */
export const THIN_PACK = [
  'pack-objects',
  '--revs',
  '--stdout',
  '--thin',
  '--shallow',
  '--delta-base-offset',
  '--quiet',
];

const Report: z.ZodType<UnpushedReport> = z.object({
  commit: Commit.optional(),
  from: Commit,
  leftOut: z.int32().min(0),
  largest: z.array(z.string()),
});

const Restoration: z.ZodType<Restored> = z.enum(['as it was', 'rebased', 'aside']).catch('aside');

type RunOptions = Partial<Pick<Step, 'env' | 'stdin' | 'stdout' | 'signal'>>;

/** One checkout of the build's sandbox. Git runs in there, and all that it says is untrusted. */
export class WatchedCheckout {
  readonly repository: ClaimRepository;
  /** Where the objects of its checkpoints are made, unless the disk is full. */
  readonly objects: string;
  readonly #sandbox: Sandbox;
  readonly #env: Record<string, string>;
  readonly #place: CheckoutPlace;

  constructor(sandbox: Sandbox, repository: ClaimRepository, env: Record<string, string>) {
    const { name, branch, start } = repository;
    this.repository = repository;
    this.objects = `${sandbox.paths.scratch}/checkpoints/${name}`;
    this.#sandbox = sandbox;
    this.#env = env;
    this.#place = {
      url: sandbox.gatewayUrl + gitRemotePath(name),
      branch,
      start,
      baselineFile: `${sandbox.paths.scratch}/baseline-${encodeURIComponent(name)}.json`,
      objects: this.objects,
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

  async addPack(stdin: Readable): Promise<void> {
    await this.#run(['git', 'index-pack', '--stdin'], { stdin });
  }

  async restore(work: SavedWork): Promise<Restored> {
    return Restoration.parse(await this.#run(this.#command('restore', work)));
  }

  async dropConflictingBranch(): Promise<void> {
    await this.#run(['git', 'update-ref', '-d', `refs/heads/${CONFLICTING_BRANCH}`]);
  }

  async mayHoldWork(signal?: AbortSignal): Promise<boolean> {
    const { branch, start } = this.#place;
    return (
      (await this.#run(['sh', '-c', PROBE, 'probe', branch, start], { signal }).catch(unlessLost)) !== ''
    );
  }

  /** Says what it pushed, if anything. */
  async push(signal: AbortSignal): Promise<string> {
    return cut(oneLine(printable(await this.#run(this.#command('push'), { signal }))), 200);
  }

  /** Only a `fetch` changes anything outside `objects`, so that is for when the command has ended. */
  async save(
    objects: string,
    { fetch, signal }: { fetch: boolean; signal?: AbortSignal | undefined },
  ): Promise<UnpushedReport> {
    const output = await this.#run(this.#command(fetch ? 'fetch-and-save' : 'save', { objects }), { signal });
    const report = Report.safeParse(parseJson(output)).data;
    if (!report) throw new Failure('The sandbox gave no report that can be read.');
    return report;
  }

  async writePack(objects: string, revisions: string[], options: RunOptions): Promise<void> {
    const stdin = `${revisions.join('\n')}\n`;
    await this.#run(['git', ...THIN_PACK], { ...options, stdin, env: { GIT_OBJECT_DIRECTORY: objects } });
  }

  async remove(objects: string): Promise<void> {
    await this.#run(['rm', '-rf', objects]);
  }

  /** Writes all of the checkout as a tar archive. Only GNU's tar knows sparse files. */
  async writeArchive(stdout: Writable): Promise<void> {
    const line = 'tar --sparse --version >/dev/null 2>&1 && set -- --sparse; exec tar "$@" -cf - .';
    await this.#run(['sh', '-c', line, 'archive'], { stdout });
  }

  #command(action: string, details: object = {}): string[] {
    const place = JSON.stringify({ ...this.#place, ...details });
    return [`${this.#sandbox.paths.programs}/outerlayer`, 'unpushed', action, place];
  }

  /** Returns the start of standard output, and throws a `Failure` unless the step exits 0. */
  async #run(argv: string[], { signal, ...options }: RunOptions = {}): Promise<string> {
    const [stdout, stderr] = [new CapturedOutput(256 * 1024), new CapturedOutput(64 * 1024)];
    // A project's options may name modules that our own Node cannot load.
    const env = { ...this.#env, ...options.env, NODE_OPTIONS: '' };
    const cwd = checkoutPath(this.#sandbox, this.repository);
    const step = {
      stdout,
      ...options,
      argv,
      cwd,
      env,
      stderr,
      signal: signal ?? AbortSignal.timeout(STEP_MS),
    };
    const result = await this.#sandbox.run(step);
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
