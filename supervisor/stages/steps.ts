import { failed } from '../../shared/claims/failed.ts';
import { hasCode, Refusal, UsageError } from '../../shared/errors.ts';
import { STEPS, type StageName } from '../../shared/stages.ts';
import type { GroupOutcome, Outcome } from '../../shared/temporal/contracts.ts';
import { tracer } from '../../shared/tracing/tracing.ts';
import type { ClaimJob } from '../claim/claim-job.ts';
import { SetUpFailed } from '../environment/set-up-steps.ts';
import { stepName, type StepRequest } from '../job/protocol.ts';
import { SandboxLost } from '../sandboxes/sandbox.ts';
import { Provision } from './provision/provision.ts';
import type { HostStage, Step } from './stage.ts';
import { tearDown } from './tear-down.ts';

const HOST_STAGES = import.meta.glob<{ open: HostStage<StageName> }>('./*/stage.ts', { eager: true });

/** Runs the steps of one claim as the runner asks for them. Each runs once, however often it is asked for. */
export class Steps {
  readonly #job: ClaimJob;
  readonly #provision: Provision;
  /** By activity. Provision adds the others. */
  readonly #steps: Record<string, Step> = { provision: () => this.#openStages() };
  readonly #started = new Map<string, Promise<GroupOutcome>>();
  #tornDown: Promise<void> | undefined;

  constructor(job: ClaimJob) {
    this.#job = job;
    this.#provision = new Provision(job);
  }

  run(request: StepRequest): Promise<GroupOutcome> {
    const name = stepName(request);
    const step =
      this.#started.get(name) ??
      this.#job.runStage(titleFor(request), () => this.#runAndStore(request, name));
    this.#started.set(name, step);
    return step;
  }

  tearDown(outcome: Outcome): Promise<void> {
    const span = { parent: this.#job.spec.ref.trace, adopts: true } as const;
    this.#tornDown ??= tracer
      .span('tear down', span, () => tearDown(this.#job, outcome, this.#provision))
      .catch((error: unknown) => {
        this.#tornDown = undefined;
        throw error;
      });
    return this.#tornDown;
  }

  async #runAndStore(request: StepRequest, name: string): Promise<GroupOutcome> {
    const { logs, folder } = this.#job;
    let outcome = await this.#perform(request).catch((error: unknown) => {
      const failure = this.#job.fullDisk() ?? buildFailureOf(error);
      if (failure) return failure;
      logs.note(`${name} met an error: ${String(error)}`);
      this.#started.delete(name);
      throw error;
    });
    const fullDisk = this.#job.fullDisk();
    if (fullDisk) {
      // Nothing can be stored or reported until the sandboxes have given their space back.
      await this.#provision.closeSandboxes();
      outcome = fullDisk;
    }
    if ('reason' in outcome) outcome = { ...outcome, reason: this.#job.redactor.text(outcome.reason) };
    if (request.step === 'provision' && outcome.status === 'failed' && outcome.code === 'environment_failed')
      await this.#provision.reportFailure();
    try {
      folder.stepOutcome(name).write(outcome);
    } catch (error) {
      // The file is only for when this process is gone. Until then, the outcome is answered from memory.
      if (!hasCode(error, 'ENOSPC')) throw error;
    }
    return outcome;
  }

  async #perform({ step, ...input }: StepRequest): Promise<GroupOutcome> {
    const perform = this.#steps[STEPS.find(({ request }) => request === step)?.activity ?? step];
    if (!perform) throw new Error(`The step ${step} came before provision, or its stage has no folder.`);
    return perform(input);
  }

  async #openStages(): Promise<GroupOutcome> {
    const context = await this.#provision.run();
    if ('status' in context) return context;
    for (const { open } of Object.values(HOST_STAGES)) Object.assign(this.#steps, open(context));
    return { status: 'succeeded', snapshot: context.agent?.build.origin };
  }
}

/** A step whose input is a name alone takes that as it is. */
function titleFor({ step, ...input }: StepRequest): string {
  const given = Object.keys(input).join() === 'name' ? input.name : input;
  return STEPS.find(({ request }) => request === step)?.title(given as never) ?? step;
}

/** The errors that trying again cannot fix. */
function buildFailureOf(error: unknown): GroupOutcome | undefined {
  if (error instanceof Refusal && error.status < 500) return failed(error.code, error.message);
  if (error instanceof UsageError || error instanceof SetUpFailed)
    return failed('environment_failed', error.message);
  if (error instanceof SandboxLost)
    return failed('host_lost', `The build's sandbox is gone: ${error.message}`);
  return undefined;
}
