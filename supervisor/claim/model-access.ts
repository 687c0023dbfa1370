import type { RunnerSettings } from '../../shared/schemas/settings.ts';
import type { ClaimAgents } from '../agents/choose.ts';
import type { Charge } from '../gateway/model/bill.ts';
import type { Meter, ModelOptions } from '../gateway/model/options.ts';
import { Spending } from '../gateway/model/spending.ts';
import { ModelWait } from '../gateway/model/wait.ts';
import type { Job } from './job.ts';

export type JudgeListeners = Pick<ModelOptions, 'onWait' | 'onHeld' | 'onFatal'> & { onCharge: () => void };

/** What a job's gateways need in order to serve its agents' models, with one count, limit and wait for all of them. */
export class ModelAccess {
  readonly spending: Spending;
  /** Aborts when the build's model can serve no more requests. Its reason is the `Failed` that the claim ends with. */
  readonly buildFailed: AbortSignal;
  readonly #failing = new AbortController();
  readonly #job: Job;
  readonly #agents: ClaimAgents;
  readonly #wait = new ModelWait((waitingFor) => this.showWait(waitingFor));
  #waitingFor: string | undefined;
  #judges = 0;

  constructor(job: Job, settings: RunnerSettings, agents: ClaimAgents) {
    this.#job = job;
    this.#agents = agents;
    this.spending = new Spending(settings);
    this.buildFailed = this.#failing.signal;
  }

  /** Undefined when none of the build's agents has a credential. */
  forBuild(): ModelOptions | undefined {
    const routes = this.#agents.inBuild.flatMap((agent) => agent.modelRoute() ?? []);
    if (routes.length === 0) return undefined;
    return {
      routes,
      redactor: this.#job.redactor,
      wait: this.#wait,
      meter: this.#meter('build'),
      onFatal: (failure) => this.#failing.abort(failure),
    };
  }

  /** Gives one run of a judge what its gateway needs, or undefined when its agent has no credential. */
  async withJudge<Result>(
    { onCharge, ...listeners }: JudgeListeners,
    run: (model: ModelOptions | undefined) => Promise<Result>,
  ): Promise<Result> {
    const route = this.#agents.judge.modelRoute();
    const meter = this.#meter('judge', onCharge);
    this.#judges++;
    try {
      return await run(
        route && { routes: [route], wait: this.#wait, meter, holdsReplies: true, ...listeners },
      );
    } finally {
      if (--this.#judges === 0) this.showWait(undefined);
    }
  }

  showWait(waitingFor: string | undefined): void {
    if (waitingFor === this.#waitingFor) return;
    this.#waitingFor = waitingFor;
    this.#job.logs.note(
      waitingFor === undefined ? 'the wait for the model is over' : `waiting for: ${waitingFor}`,
    );
    this.#report();
  }

  #meter(part: 'build' | 'judge', onCharge?: () => void): Meter {
    const add = (charge: Charge): void => {
      this.spending.add(part, charge);
      onCharge?.();
      this.#report();
    };
    return { spending: this.spending, add };
  }

  #report(): void {
    const waitingFor = this.#waitingFor && this.#job.redactor.text(this.#waitingFor);
    this.#job.reportModelUse({ ...this.spending.parts, waitingFor });
  }
}
