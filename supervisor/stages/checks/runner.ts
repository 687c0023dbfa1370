import { failed } from '../../../shared/claims/failed.ts';
import { strictScript } from '../../../shared/commands/strict-script.ts';
import { Failure, Refusal } from '../../../shared/errors.ts';
import { repositoryOf } from '../../../shared/qualified-name.ts';
import type { PlannedCheck } from '../../../shared/schemas/claims.ts';
import type { RunnerResult } from '../../../shared/schemas/runner-results.ts';
import { checkLog } from '../../../shared/stages.ts';
import { cut, oneLine } from '../../../shared/text.ts';
import type { JobContext } from '../../claim/context.ts';
import { SetUpFailed } from '../../environment/set-up-steps.ts';
import { runLimited } from '../../sandboxes/run-limited.ts';
import { SandboxLost } from '../../sandboxes/sandbox.ts';
import { ComparedOutput, type FailureOutput } from './failure-output.ts';
import { readsBranches } from './git-trace.ts';
import { readCheckItems, type ReportedItems } from './items.ts';
import {
  checkLimit,
  ENVIRONMENT_LOG,
  type CheckSandbox,
  type CheckSandboxes,
  type CheckTarget,
  type SetUpFailure,
} from './sandboxes.ts';
import { sharedResult } from './shared-result.ts';

/** How one check went. It passed when there is no `failure`. */
export interface CheckReport extends ReportedItems {
  /** The log that shows it. */
  log?: string;
  /** Which snapshot its sandbox started from, or why none. */
  origin?: string;
  /** What its command printed, where that failed. */
  output?: FailureOutput | undefined;
  /** Whether its command had git read other branches. Only a runner that watches git knows. */
  readsBranches?: boolean | undefined;
  /** Set where it took the result of the tests' run, which is compared with the base already. */
  ofTests?: Pick<RunnerResult, 'failsOnBase'>;
}

/** Runs host checks. They share one sandbox in their order, except that a `parallel` one has its own. */
export class CheckRunner {
  readonly #claim: JobContext;
  readonly #sandboxes: CheckSandboxes;
  readonly #watchesGit: boolean;
  #shared: CheckSandbox | SetUpFailure | undefined;
  /** The checks that took the tests' result, and so have left no files in the shared sandbox. */
  #skipped: PlannedCheck[] = [];

  constructor(claim: JobContext, sandboxes: CheckSandboxes, { watchesGit = false } = {}) {
    this.#watchesGit = watchesGit;
    this.#claim = claim;
    this.#sandboxes = sandboxes;
  }

  /** Only `parallel` checks may be run beside another. `earlier` ones run first in its sandbox, for the files that they leave. */
  async run(
    check: PlannedCheck,
    target: CheckTarget,
    log = checkLog(check.name),
    earlier: PlannedCheck[] = [],
  ): Promise<CheckReport> {
    if (!this.#claim.backEnd.isolates) {
      const reason = 'The check did not run, because this runner builds under hooks, with no isolation.';
      return { failure: failed('environment_failed', reason) };
    }
    const ofTests = sharedResult(this.#claim.job, check, target.candidate);
    if (ofTests) {
      this.#claim.job.logs.note(`check ${check.name}: it takes the result of the tests' run at the head`);
      if (!check.parallel) this.#skipped.push(check);
      return ofTests;
    }
    try {
      const opened = check.parallel
        ? await this.#sandboxes.open(target, log)
        : (this.#shared ??= await this.#sandboxes.open(target, ENVIRONMENT_LOG));
      if (opened.status === 'failed') return { failure: opened, log: opened.log };
      try {
        for (const one of earlier) await this.#runIn(opened, one, log);
        let report = await this.#runIn(opened, check, log);
        // It may read what they write, such as the coverage.
        if (report.failure?.code === 'exit_status' && !check.parallel && this.#skipped.length > 0) {
          for (const one of this.#skipped.splice(0)) await this.#runIn(opened, one, checkLog(one.name));
          report = await this.#runIn(opened, check, log);
        }
        return { ...report, log, origin: opened.origin };
      } finally {
        if (check.parallel) await opened.close();
      }
    } catch (error) {
      this.#claim.job.stopping.throwIfAborted();
      if (error instanceof SetUpFailed)
        return {
          failure: failed('environment_failed', error.message),
          log: check.parallel ? log : ENVIRONMENT_LOG,
        };
      if (error instanceof Refusal || !(error instanceof SandboxLost || error instanceof Failure))
        throw error;
      if (!check.parallel) this.#shared = undefined;
      return { failure: failed('environment_failed', `The check's sandbox failed: ${error.message}`), log };
    }
  }

  async #runIn(opened: CheckSandbox, check: PlannedCheck, log: string): Promise<CheckReport> {
    const { job } = this.#claim;
    const { sandbox } = opened;
    const context = await opened.contextIn(repositoryOf(check.name));
    const stdout = new ComparedOutput(job.logs.open(log));
    const itemsFile = `${sandbox.paths.scratch}/check-items-${crypto.randomUUID()}.json`;
    const trace = this.#watchesGit ? `${itemsFile}.git-trace` : undefined;
    const outcome = await runLimited(
      sandbox,
      `"${cut(oneLine(check.command), 80)}"`,
      checkLimit(this.#claim),
      {
        argv: ['sh', '-c', strictScript(check.command)],
        cwd: context.cwd,
        env: { ...context.env, OUTERLAYER_CHECK_ITEMS: itemsFile, ...(trace && { GIT_TRACE: trace }) },
        stdout,
      },
    );
    const { defaultBranch } = this.#claim.source(repositoryOf(check.name)).repository;
    const reported = {
      ...(await readCheckItems(sandbox, itemsFile, job.redactor)),
      ...(trace && { readsBranches: await readsBranches(sandbox, trace, defaultBranch) }),
    };
    return outcome.status === 'failed'
      ? { ...reported, failure: outcome, output: stdout.failure() }
      : reported;
  }
}
