import { rmSync } from 'node:fs';
import { failed } from '../../../shared/claims/failed.ts';
import { Failure, hasCode, messageOf } from '../../../shared/errors.ts';
import type { Patch } from '../../../shared/schemas/items.ts';
import type { AgentName } from '../../../shared/schemas/settings.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import type { BuildSandbox } from '../../build/build-sandbox.ts';
import type { Source } from '../../checkout/source.ts';
import { Checkpoints } from '../../checkpoints/checkpoints.ts';
import { RepositoryCheckpoints, type CheckpointJob } from '../../checkpoints/repository-checkpoints.ts';
import { rescue, runningWorkFile, type RunningWork } from '../../checkpoints/rescue.ts';
import { WatchedCheckout } from '../../checkpoints/watched-checkout.ts';
import type { ClaimContext } from '../../claim/context.ts';
import { SandboxLost } from '../../sandboxes/sandbox.ts';
import type { OwnSession } from '../../sessions/options.ts';
import { restoreEarlierWork, type EarlierWork } from './earlier-work.ts';

/** Sees to it that an agent starts from what the one before it made, and that what it makes is pushed or in a checkpoint. */
export class BuildWork {
  readonly #claim: ClaimContext;
  readonly #build: BuildSandbox;
  readonly #job: CheckpointJob;
  readonly #checkpoints: Checkpoints;
  readonly #running: Omit<RunningWork, 'unrestored'>;
  #earlier: EarlierWork[] = [];

  constructor(
    claim: ClaimContext,
    build: BuildSandbox,
    sources: Source[],
    variables: Record<string, string>,
  ) {
    const { api, params, folder, redactor, logs } = claim.job;
    this.#claim = claim;
    this.#build = build;
    this.#job = { api, claim: params.claim, folder, redactor, note: (line) => logs.note(line) };
    const repositories = sources.map(({ repository, mirror }) => {
      const checkout = new WatchedCheckout(build.sandbox, repository, variables);
      return new RepositoryCheckpoints(this.#job, checkout, mirror);
    });
    this.#checkpoints = new Checkpoints(this.#job, repositories);
    this.#running = {
      item: claim.details.item,
      checkouts: sources.map(({ repository, mirror }) => ({ repository, mirror: mirror.folder })),
      path: variables.PATH,
      agents: claim.agents.inBuild.map(({ program }) => program.command as AgentName),
    };
  }

  /** Call it once set-up is done, and before `restore`. */
  async markBaseline(): Promise<void> {
    await this.#each(({ checkout }) => checkout.markBaseline(), 'git cannot list what set-up changed.');
  }

  async restore(patches: Patch[]): Promise<EarlierWork[]> {
    const restored = await Promise.all(
      this.#checkpoints.repositories.map(async (one) => {
        const patch = patches.find(
          ({ repository, current }) => current && repository === one.checkout.repository.name,
        );
        if (!patch) return [];
        const earlier = await restoreEarlierWork(this.#claim.job, this.#build.sandbox, one.checkout, patch);
        if (earlier.restored === 'as it was' || earlier.restored === 'rebased') one.supersedeEarlier();
        return earlier;
      }),
    );
    return (this.#earlier = restored.flat());
  }

  /** Call it as the command starts. */
  follow(): void {
    this.noteSession(undefined);
    this.#checkpoints.follow(this.#claim.settings.checkpointSeconds * 1000);
  }

  /** Tells a rescue which session is the builder's. */
  noteSession(session: OwnSession | undefined): void {
    const unrestored = this.#earlier.flatMap(({ patch, restored }) =>
      restored === 'failed' ? patch.repository : [],
    );
    try {
      runningWorkFile(this.#job.folder).write({ ...this.#running, unrestored, session });
    } catch (error) {
      if (!hasCode(error, 'ENOSPC')) throw error;
    }
  }

  /** For a command that has succeeded. Pushes the commits that it did not, and says why if any stay unpushed. */
  async push(until: AbortSignal): Promise<Failed | undefined> {
    await this.#checkpoints.stop();
    let failure: Failed | undefined;
    await this.#each(async (one) => {
      const { checkout } = one;
      const { name } = checkout.repository;
      // The agent was told of work that conflicts, and has taken of it what it wanted.
      if (this.#earlier.some(({ patch, restored }) => patch.repository === name && restored === 'aside')) {
        one.supersedeEarlier();
        await checkout.dropConflictingBranch();
      }
      if (!(await one.mayHoldWork())) return;
      const said = await checkout.push(until).catch((error: unknown) => {
        failure ??= failed(
          'push_failed',
          this.#job.redactor.text(`${name}: its commits were not pushed. ${messageOf(error)}`),
        );
        throw error;
      });
      if (said) this.#job.note(`${name}: ${said}`);
    }, 'its commits were not pushed.');
    return failure;
  }

  /**
   * Takes the last checkpoint, from the sandbox's files if the sandbox itself is gone. Returns the upload, which waits
   * for a control plane that is away.
   */
  async save(): Promise<{ uploaded: Promise<unknown> }> {
    const checkpoints = this.#checkpoints;
    try {
      await checkpoints.takeLast();
      rmSync(runningWorkFile(this.#job.folder).path, { force: true });
      return { uploaded: checkpoints.deliver() };
    } catch (error) {
      if (!(error instanceof SandboxLost)) throw error;
      const { sessions, secrets } = this.#build;
      // What is on its way goes first, so that it cannot land on top of what the rescue sends.
      const earlier = Promise.all([
        sessions.stop(),
        ...checkpoints.repositories.map((one) => one.close().catch(() => {})),
      ]);
      const send = await rescue(this.#job, { settings: this.#claim.settings, secrets });
      return { uploaded: earlier.then(send) };
    }
  }

  /** Logs a `Failure` instead of throwing it, so that one checkout fails neither the claim nor the other checkouts. */
  async #each(work: (one: RepositoryCheckpoints) => Promise<void>, problem: string): Promise<void> {
    await Promise.all(
      this.#checkpoints.repositories.map((one) =>
        work(one).catch((error: unknown) => {
          if (!(error instanceof Failure)) throw error;
          this.#job.note(`${one.checkout.repository.name}: ${problem} ${error.message}`);
        }),
      ),
    );
  }
}
