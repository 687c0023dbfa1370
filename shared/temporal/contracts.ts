/** What workflows and activities pass each other. All of it lands in history, so it holds references alone. */
import type { Queue } from '../schemas/claims.ts';

export interface ItemRef {
  factory: string;
  item: number;
}

export interface ClaimRef extends ItemRef {
  claim: string;
  queue: Queue;
}

export interface ClaimInput extends ClaimRef {
  workflowId: string;
  /** The primary comes first. */
  repositories: string[];
  requestedBy: string;
  /** The task queue that the factory's runners poll while they have a free slot. */
  factoryQueue: string;
  runsAgent: boolean;
  keyMs: number;
  hostLostMs: number;
}

export interface Assignment {
  host: string;
  hostQueue: string;
  protocol: number;
  commandMs: number;
}

/** A failure of the build. It is an outcome, and is never retried. */
export interface Failed {
  status: 'failed';
  code: string;
  reason: string;
}

export type StepOutcome = { status: 'succeeded' } | Failed;
export type Outcome = StepOutcome | { status: 'cancelled' };

/** The names of what is to be verified at the heads. The runner gets the definitions from the API. */
export interface PlanOutline {
  checks: string[];
}

/** Run by the control plane. Each can run twice, even at once, with the effect of once. */
export interface ControlActivities {
  /** Evaluates the item, and edits the evidence comment of each pull request. */
  publishEvidence(item: ItemRef): Promise<void>;
  /** Evaluates the item, and returns its oldest claim that has not ended. */
  advanceItem(item: ItemRef): Promise<ClaimInput | null>;
  /**
   * Gives the claim to the host: reads the forge, fixes the branches and the governing commit, and starts
   * the key's clock. `requeue` keeps the request for another runner.
   */
  startClaim(claim: ClaimRef, assignment: Assignment): Promise<StepOutcome | { status: 'requeue' }>;
  /** Closes pushes, reads the heads from the forge, opens missing pull requests and plans the checks. */
  fixHeads(claim: ClaimRef): Promise<PlanOutline>;
  /** Ends the claim: revokes its key, reads the forge, evaluates, and signals the item. */
  release(claim: ClaimRef, outcome: Outcome): Promise<void>;
  /** Releases the claims whose workflow closed without doing so. Returns how many. */
  releaseAbandoned(): Promise<number>;
}

/** Run by whichever runner of the factory has a free slot. */
export interface FactoryActivities {
  assign(claim: ClaimRef): Promise<Assignment>;
}

/** Run by the claim's host. Each starts its step, or attaches to it when it has started. */
export interface HostActivities {
  provision(claim: ClaimRef): Promise<StepOutcome>;
  runCommand(claim: ClaimRef): Promise<StepOutcome>;
  /** Stops the command for its time limit, and returns its outcome: its own, if it had ended. */
  stopCommand(claim: ClaimRef): Promise<StepOutcome>;
  /** Succeeds once the check's result is recorded, whether that is a pass or a fail. */
  runCheck(claim: ClaimRef, name: string): Promise<StepOutcome>;
  tearDown(claim: ClaimRef, outcome: Outcome): Promise<void>;
}
