import { log, proxyActivities } from '@temporalio/workflow';
import { AWAITING_ANSWER } from '../shared/claims/reason.ts';
import { messageOf } from '../shared/errors.ts';
import { stepOfTitle, titleOf, type StepActivity, type StepInput } from '../shared/stages.ts';
import type {
  ClaimInput,
  ClaimRef,
  FactoryActivities,
  Outcome,
  OutcomeOf,
  StepActivities,
} from '../shared/temporal/contracts.ts';
import type { ClaimStatus } from '../shared/temporal/messages.ts';
import { control } from './control.ts';
import { Host } from './host.ts';
import { setAttributes, showClaim } from './temporal-ui.ts';
import { TurnTaker } from './turn.ts';
import { within } from './within.ts';

const TEAR_DOWN_MS = 5 * 60_000;

/** Where a claim stands: its stage and its host. */
export class ClaimRun {
  readonly input: ClaimInput;
  readonly ref: ClaimRef;
  /** When the key's timer fires, in milliseconds since the epoch. It is set at assignment. */
  keyExpiresAt = Infinity;
  /** What each kind of stage said of its snapshot. */
  readonly #snapshots = new Map<string, string>();
  readonly turns: TurnTaker;
  #stage = 'assign';
  #host: Host | undefined;
  /** Unlike `#host`, it outlasts tear-down. */
  #hostName: string | undefined;

  constructor(input: ClaimInput) {
    const { factory, item, claim: id, queue, trace } = input;
    this.input = input;
    this.ref = { factory, item, claim: id, queue, trace };
    this.turns = new TurnTaker(input.turn);
  }

  status(): ClaimStatus {
    return { stage: this.#stage, host: this.#hostName };
  }

  async assign(): Promise<Host> {
    this.#hostName = undefined;
    const assignment = await this.turns.take(({ priorityKey, heldFor }) => {
      this.#enter(heldFor === undefined ? 'assign' : 'held', { heldFor });
      if (heldFor !== undefined) return undefined;
      const runners = proxyActivities<FactoryActivities>({
        summary: 'Wait for a runner with a free slot',
        taskQueue: this.input.factoryQueue,
        priority: { priorityKey },
        startToCloseTimeout: '10 seconds',
        cancellationType: 'TRY_CANCEL',
        retry: { initialInterval: '1 second', backoffCoefficient: 1 },
      });
      return runners.assign(this.ref);
    });
    this.#host = new Host(assignment, this.input);
    this.#hostName = this.#host.assignment.host;
    this.keyExpiresAt = Date.now() + this.input.keyMs;
    return this.#host;
  }

  /** Runs one step of a stage on the claim's host. */
  async step<Activity extends StepActivity>(
    host: Host,
    activity: Activity,
    ...input: StepInput<Activity>
  ): Promise<OutcomeOf<Activity>> {
    const title = titleOf(activity, ...input);
    this.#enter(title);
    const outcome = await host.run(title, (on: StepActivities) => on[activity](this.ref, ...input));
    if ('snapshot' in outcome && outcome.snapshot) this.#snapshots.set(kindOf(title), outcome.snapshot);
    return outcome;
  }

  /** Never throws. A supervisor that this does not reach tears down when it sees that its claim has ended. */
  async tearDown(outcome: Outcome): Promise<void> {
    const host = this.#host;
    if (!host || host.silent) return;
    await within(
      { ms: Math.min(TEAR_DOWN_MS, this.input.hostLostMs), summary: "Tear-down's deadline" },
      () => {
        this.#enter('tear down');
        return host.run('tear down', (on) => on.tearDown(this.ref, outcome));
      },
    ).catch((error: unknown) => log.warn('Tear-down failed', { error: messageOf(error) }));
    this.#host = undefined;
  }

  /** Returns the outcome as it is recorded: a cancel wins over a failure or a success that came after it. */
  async release(outcome: Outcome): Promise<Outcome> {
    this.#enter('release');
    const released = await control.release(this.ref, outcome);
    const final: Outcome = released?.wasCancelled ? { status: 'cancelled' } : outcome;
    const shown = outcome.status === 'failed' && outcome.code === AWAITING_ANSWER ? outcome : final;
    this.#enter('ended', { outcome: shown.status === 'failed' ? shown.code : shown.status });
    return final;
  }

  /** The attributes change only with the kind of stage, since each change is an event in the history. */
  #enter(stage: string, { outcome, heldFor }: { outcome?: string; heldFor?: string | undefined } = {}): void {
    const host = this.#hostName;
    const kind = kindOf(stage);
    if (kind !== kindOf(this.#stage))
      setAttributes({ Stage: kind, ...(host && { Host: host }), ...(outcome && { Outcome: outcome }) });
    this.#stage = stage;
    showClaim(this.input, { stage, host, outcome, heldFor }, this.#snapshots);
  }
}

/** The stage without the name of its check or judge: `check` for `check unit-tests`. */
function kindOf(stage: string): string {
  return stepOfTitle(stage)?.request ?? stage;
}
