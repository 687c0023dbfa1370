import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { commitsIn } from '../../../shared/claims/candidate.ts';
import { failed } from '../../../shared/claims/failed.ts';
import type { Candidate } from '../../../shared/schemas/claims.ts';
import type { Failed } from '../../../shared/temporal/contracts.ts';
import { checkoutContext, checkoutPath } from '../../checkout/checkout.ts';
import type { Source } from '../../checkout/source.ts';
import type { JobContext } from '../../claim/context.ts';
import { SetUpFailed } from '../../environment/set-up-steps.ts';
import { setUp } from '../../environment/set-up.ts';
import { PREPARE_LOG } from '../../environment/snapshots/make.ts';
import type { PreparedSandbox, PreparedSandboxes } from '../../environment/snapshots/prepared-sandboxes.ts';
import { unneededOf } from '../../environment/unneeded.ts';
import type { Gateway } from '../../gateway/gateway.ts';
import { SandboxLost, type Step } from '../../sandboxes/sandbox.ts';
import { timeLimit, type TimeLimit } from '../../time-limit.ts';
import { EarlySandbox, type Cloned } from './early-sandbox.ts';

/** A sandbox that is set up at given commits. It holds no key, and can push nothing. */
export interface CheckSandbox extends PreparedSandbox {
  status: 'succeeded';
  /** Sentences on what its set-up left undone. */
  notes: string[];
  /**
   * The folder and the variables of a step in a repository's checkout, by default the primary's. Throws `SetUpFailed`
   * for another that could not be set up.
   */
  contextIn(repository?: string): Promise<Pick<Step, 'cwd' | 'env'>>;
}

/** A set-up that failed, with the name of the log that shows why. */
export type SetUpFailure = Failed & { log: string; kept?: PreparedSandbox };

export interface CheckTarget {
  candidate: Candidate;
  /** What will run in the sandbox, since it may name other repositories. */
  commands: string[];
  /** Fills the folder that `OUTERLAYER_EVAL_INPUT` names. It is called once for all sandboxes. */
  writeInput(folder: string): Promise<void>;
  /** A sandbox whose set-up fails stays open, as the failure's `kept`. */
  keepsFailed?: boolean;
}

export const ENVIRONMENT_LOG = 'checks/environment.log';

/** Opens the clean sandboxes that a job's checks run in. */
export class CheckSandboxes {
  readonly #claim: JobContext;
  readonly #sandboxes: PreparedSandboxes;
  readonly #user: string;
  readonly #input: string;
  #inputWritten: Promise<void> | undefined;
  #early: EarlySandbox | undefined;

  constructor(
    claim: JobContext,
    sandboxes: PreparedSandboxes,
    user: 'checks' | 'tests' | 'mutants' | 'base' = 'checks',
  ) {
    this.#user = user;
    this.#claim = claim;
    this.#sandboxes = sandboxes;
    this.#input = join(claim.job.folder.transient, `check-input-${crypto.randomUUID()}`);
  }

  /** Starts a sandbox while the build runs, if it can see the input that comes later. */
  startEarly(): void {
    const { backEnd, primary } = this.#claim;
    if (!backEnd.mountsInputs) return;
    this.#early = new EarlySandbox(this.#claim, this.#start(primary.repository.start), ENVIRONMENT_LOG);
  }

  /** Call it once the build can push no more. */
  followPushes(gateway: Gateway): void {
    this.#early?.followPushes(gateway);
  }

  /** A new sandbox at each call. The output of its set-up goes to `log`. */
  async open(target: CheckTarget, log: string): Promise<CheckSandbox | SetUpFailure> {
    const claim = this.#claim;
    const { candidate } = target;
    const commitOf = ({ repository }: Source): string => commitsIn(candidate, repository).commit;
    const all = claim.sources.map((source) => ({ ...source, isFinal: true, commit: commitOf(source) }));
    const required = Object.keys(candidate);
    const unneeded = await unneededOf(claim, all, { required, commands: target.commands });
    const checkouts = all.filter(({ repository }) => !unneeded.includes(repository.name));
    await Promise.all(
      checkouts.map((one) =>
        claim.fetch(one, [one.repository.base, commitsIn(candidate, one.repository).base, one.commit]),
      ),
    );
    // Reading the item can take as long as the checkout, and no step of set-up is given the input.
    const written = this.#writeInput(target);
    await (claim.backEnd.mountsInputs ? void written.catch(() => {}) : written);
    let early: Cloned | undefined;
    let started: PreparedSandbox | undefined;
    try {
      early = await this.#takeEarly(commitOf(claim.primary));
      started = early?.started ?? (await this.#start(commitOf(claim.primary)));
      claim.job.logs.note(`snapshot for the ${this.#user}: ${started.origin}`);
      const outcome = await setUp(claim, started.sandbox, {
        checkouts: await Promise.all(
          checkouts.map(async (one) => ({ ...one, existing: await early?.stateOf(one) })),
        ),
        required,
        unneeded,
        log,
        whole: checkLimit(claim),
        prepared: started.prepared,
        readInputs: started.readInputs,
      });
      await written;
      if (outcome.status === 'failed' && target.keepsFailed) return { ...outcome, log, kept: started };
      if (outcome.status === 'failed') return started.close().then(() => ({ ...outcome, log }));
      const { cwd, env } = checkoutContext(started.sandbox, claim.details.repositories);
      const { sandbox } = started;
      const contextIn: CheckSandbox['contextIn'] = async (name) => ({
        cwd: name === undefined ? cwd : checkoutPath(sandbox, { name }),
        env: {
          ...env,
          ...(name === undefined ? outcome.variables : await outcome.variablesIn(name)),
          OUTERLAYER_TEST_REPORT: `${sandbox.paths.scratch}/test-report-${crypto.randomUUID()}.xml`,
          OUTERLAYER_EVAL_INPUT: inputFolder(`${sandbox.paths.inputs}/input`, name),
        },
      });
      return { ...started, status: 'succeeded', notes: outcome.notes, contextIn };
    } catch (error) {
      await started?.close();
      if (error instanceof SetUpFailed)
        return { ...failed('environment_failed', error.message), log: PREPARE_LOG };
      // A sandbox that has waited through a long build may be gone, which is no fault of the change.
      if (early && error instanceof SandboxLost) return this.open(target, log);
      throw error;
    }
  }

  #writeInput(target: CheckTarget): Promise<void> {
    mkdirSync(this.#input, { recursive: true });
    return (this.#inputWritten ??= target.writeInput(this.#input).catch((error: unknown) => {
      this.#inputWritten = undefined;
      throw error;
    }));
  }

  /** The early sandbox is of no use once the build has changed an input of the snapshot. */
  async #takeEarly(commit: string): Promise<Cloned | undefined> {
    const starting = this.#early;
    this.#early = undefined;
    const early = await starting?.ready;
    if (!early || (await this.#sandboxes.fits(early.started, commit))) return early;
    await early.started.close();
    return undefined;
  }

  async #start(commit: string): Promise<PreparedSandbox> {
    mkdirSync(this.#input, { recursive: true });
    const inputs = [{ source: this.#input, name: 'input' }];
    const serves = { git: this.#claim.gitRemote('fetch') };
    return this.#sandboxes.open({ purpose: 'checks', serves, inputs }, commit);
  }
}

/** Where in the checks' input a repository's own lies. The primary's is the whole. */
export function inputFolder(input: string, repository: string | undefined): string {
  return repository === undefined ? input : join(input, 'repositories', repository);
}

export function checkLimit({ settings }: JobContext): TimeLimit {
  return timeLimit(settings.checks.timeLimitMinutes, 'checks.timeLimitMinutes');
}
