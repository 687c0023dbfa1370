/** What workflows and activities pass each other. All of it lands in history, so it holds references alone. */
import type { ClaimKind } from '../schemas/claims.ts';
import type { QueuePlace } from '../schemas/merge-queue.ts';
import type { StageName, StepActivity, StepInput } from '../stages.ts';
import type { AmendRequest } from './amend-signal.ts';

export interface ItemRef {
  factory: string;
  item: number;
}

export interface RepositoryRef {
  factory: string;
  repository: string;
}

/** A merge queue is that of one base branch. */
export interface QueueRef extends RepositoryRef {
  branch: string;
}

export interface QueueOutline {
  length: number;
  /** The first items, which are checked side by side. */
  front: (Pick<QueuePlace, 'state' | 'with'> & { item: number; url: string })[];
  /** The item that can land now. */
  ready?: number | undefined;
}

export interface WatchRequest extends RepositoryRef {
  /** The pull requests that a webhook pointed at. The poll has none, and reads them all. */
  pulls?: number[];
  /** Set when a webhook pointed at an issue. The poll reads the issues too. */
  issues?: boolean;
}

export interface ScheduleRef {
  factory: string;
  name: string;
  /** That of the Temporal Schedule. */
  id: string;
}

export interface NotificationRef {
  factory: string;
  id: string;
}

export interface NotifyActivities {
  /** Makes one attempt, and fails if another is due. */
  sendNotification(notification: NotificationRef): Promise<void>;
}

export interface ReplyRef extends RepositoryRef {
  issue: number;
  marker: string;
}

export interface PollActivities {
  /** Polls, sweeps and prunes, until its heartbeat timeout should be another. Returns that. */
  keepPolling(): Promise<number>;
}

/** Why a request was not taken, in the API's words. */
export interface Refused {
  code: string;
  message: string;
}

export type OutsideRequest = AmendRequest & { id: string };

export interface ClaimRef extends ItemRef {
  claim: string;
  queue: ClaimKind;
  /** The `traceparent` of the claim's span, where the control plane sends traces. */
  trace?: string | undefined;
}

/** When a waiting claim is to get a runner. */
export interface Turn {
  /** Temporal's, from 1 to 5. */
  priorityKey: number;
  /** While this is set, the claim asks for none. */
  heldFor?: string | undefined;
}

export interface ClaimInput extends ClaimRef {
  workflowId: string;
  /** The item's page. */
  itemUrl: string;
  /** The primary comes first. */
  repositories: string[];
  requestedBy: string;
  /** The task queue that the factory's runners poll while they have a free slot. */
  factoryQueue: string;
  /** Absent once the claim has a runner. */
  turn?: Turn;
  keyMs: number;
  hostLostMs: number;
}

/** What an item's workflow is to do next. Null when nothing is pending. */
export type Advance = (ClaimInput & { awaitsAnswer?: true }) | { itemUrl: string; awaitsAnswer: true } | null;

export interface Assignment {
  host: string;
  hostQueue: string;
  protocol: number;
  commandMs: number;
  judgeConcurrency: number;
  checkConcurrency: number;
}

/** A failure of the build. It is an outcome, and is never retried. */
export interface Failed {
  status: 'failed';
  code: string;
  reason: string;
}

/**
 * `snapshot` says, for operators, which snapshot the step's sandbox started from, or why none.
 * `runAgain` asks for a second attempt of a test run.
 */
export type StepOutcome = { status: 'succeeded'; snapshot?: string | undefined; runAgain?: boolean } | Failed;
export type Outcome = StepOutcome | { status: 'cancelled' };

/** Whether an agent runs is settled only now, since an amend is decided again as it starts. */
export type Start =
  { status: 'succeeded'; runsAgent: boolean } | Failed | { status: 'requeue'; code: string };

/**
 * The names of what is to be verified. The runner gets the definitions from the API. A stage runs where its name is
 * set, but for those that list their steps.
 */
export interface PlanOutline extends Partial<Record<Exclude<StageName, 'checks'>, boolean>> {
  judges: JudgeOutline[];
  checks: string[];
  /** Those of the checks that may run beside the others. */
  parallelChecks?: string[];
  /** The other repositories whose tests run. */
  otherTests?: string[];
}

export interface JudgeOutline {
  name: string;
  /** How many criteria to ask about. It is 0 when the result is decided without the model. */
  asks: number | 'whole change';
}

/** `waiting` means that the model is out of quota or overloaded. */
export type GroupOutcome = StepOutcome | { status: 'waiting'; retryAfterMs?: number };

/** Run by the control plane. Each can run twice, even at once, with the effect of once. */
export interface ControlActivities {
  /** Evaluates the item, and edits the evidence comment of each pull request. */
  publishEvidence(item: ItemRef): Promise<void>;
  /** Keeps the requests that came as signals or updates, each id once. */
  storeRequests(item: ItemRef, requests: OutsideRequest[]): Promise<Refused | undefined>;
  /** Reads the origin, and signals the items whose facts changed. Returns how many it looked at. */
  watchRepository(request: WatchRequest): Promise<number>;
  /** Evaluates the item, lets the automations act, and returns its oldest claim that has not ended. */
  advanceItem(item: ItemRef): Promise<Advance>;
  /**
   * Gives the claim to the host: reads the forge, fixes the branches and the governing commit, and starts
   * the key's clock. `requeue` keeps the request for another runner.
   */
  startClaim(claim: ClaimRef, assignment: Assignment): Promise<Start>;
  /** Closes pushes, reads the heads from the forge, opens missing pull requests and plans the checks. */
  fixHeads(claim: ClaimRef): Promise<PlanOutline>;
  /** Records a judge's result and report from its groups' answers. What has no answer fails. */
  concludeJudge(claim: ClaimRef, name: string): Promise<void>;
  /** Ends the claim: revokes its key, reads the forge, evaluates, and signals the item. An older version returns nothing. */
  release(claim: ClaimRef, outcome: Outcome): Promise<{ wasCancelled: boolean } | undefined>;
  /** Cancels the item's claims as `work cancel` does, and returns their workflow ids. */
  cancelItem(item: ItemRef): Promise<string[]>;
  /** Makes the candidates at the front of the queue, starts and stops their claims, and takes out what has failed. */
  lineUpQueue(queue: QueueRef): Promise<QueueOutline>;
  /** Merges the item if what would land is what was checked. Otherwise it leaves the queue, or is checked again. */
  landItem(item: ItemRef): Promise<void>;
  /** Takes every item out of the queue. */
  emptyQueue(queue: QueueRef): Promise<void>;
  /** Makes one attempt, and fails if another is due. */
  sendReply(reply: ReplyRef): Promise<void>;
  /** Makes the schedule's items, once for each workflow. Returns how many. */
  runSchedule(schedule: ScheduleRef, workflowId: string): Promise<number>;
  /** Releases the claims whose workflow closed without doing so. Returns how many. */
  releaseAbandoned(): Promise<number>;
}

/** Run by whichever runner of the factory has a free slot. */
export interface FactoryActivities {
  assign(claim: ClaimRef): Promise<Assignment>;
}

/** Only a judge waits for a model. */
export type OutcomeOf<Activity extends StepActivity> = Activity extends 'judgeGroup'
  ? GroupOutcome
  : StepOutcome;

/** Each starts its step, or attaches to it when it has started. */
export type StepActivities = {
  [Activity in StepActivity]: (
    claim: ClaimRef,
    ...input: StepInput<Activity>
  ) => Promise<OutcomeOf<Activity>>;
};

/** Run by the claim's host. */
export interface HostActivities extends StepActivities {
  /** Stops the command for its time limit, and returns its outcome: its own, if it had ended. */
  stopCommand(claim: ClaimRef): Promise<StepOutcome>;
  tearDown(claim: ClaimRef, outcome: Outcome): Promise<void>;
}
