import type { Priority } from '../../shared/priority.ts';
import type { Claim, ClaimKind, ClaimRepository } from '../../shared/schemas/claims.ts';
import type { ArtifactKind, Recorder, Verdict } from '../../shared/schemas/evidence.ts';
import type { Patch, PullRequest, Session } from '../../shared/schemas/items.ts';
import type { ListState } from '../../shared/schemas/work-list.ts';
import type { AccountTables } from './account-tables.ts';
import type { Flag, Json, Time } from './columns.ts';
import type { ConversationTables } from './conversation-tables.ts';
import type { ReviewTables } from './review-tables.ts';
import type { NotificationTables } from './notification-tables.ts';
import type { ForgeTables } from './forge-tables.ts';
import type { Repository } from '../../shared/schemas/accounts.ts';

export type * from './account-tables.ts';
export type * from './conversation-tables.ts';
export type * from './forge-tables.ts';
export type { Flag, Time };

export interface RepositoryRow {
  id: string;
  factory: string;
  name: string;
  url: string;
  defaultBranch: string;
  forge: Repository['forge'];
  /** The forge's id, which outlasts a new name or owner. Null on plain git, and on an older link until its next fetch. */
  forgeId: string | null;
  /**
   * The URL that it was linked by, which names its mirror wherever it moves. It can end in `#<id>`, since another
   * repository may have had that URL. Null means `url`.
   */
  firstUrl: string | null;
  /** Set for a checkout, whose HEAD follows its owner's work and so does not name the default branch. */
  pinned: Flag;
  /** The default branch's commit as last read. */
  base: string;
  readAt: Time;
  /** The `AgentChoices` that its builds have by default. */
  choices: Json | null;
  /** Set while only `outerlayer run` has linked it. Claims of items in other repositories then leave it out. */
  ignoresClaimScope: Flag;
  /** Set when the last fetch failed. */
  unreadable: Flag;
  /** The commit that the items it governs were last evaluated against. Null after it could not be read. */
  evaluatedCommit: string | null;
  lastPull: number;
  /** When a control plane last began to poll it. */
  polledAt: Time | null;
  /** Its `IssueCursor`. Null on plain git, and after a link by an older version until the next poll. */
  issueCursor: Json | null;
}

export interface ItemRow {
  id: string;
  factory: string;
  number: number;
  repository: string;
  title: string;
  body: string;
  criteria: Json;
  issue: Json | null;
  criteriaByAgent: Flag;
  /** Off while it is paused. */
  automations: Flag;
  /** Its `Pause`. */
  paused: Json | null;
  /** When set, its agent can ask nothing. */
  unattended: Flag | null;
  refactor: Flag | null;
  /** Null means `normal`. */
  priority: Priority | null;
  /** The priority that its issue's labels gave when they were last read. */
  labelPriority: Priority | null;
  /** The `Authority` of the member who let it merge by itself. */
  autoMerge: Json | null;
  batch: string | null;
  /** The name of the schedule that made it. */
  schedule: string | null;
  /** Set when it was closed because its agent found nothing to change. */
  unchanged: Flag | null;
  /** How often its title, description or criteria were edited. Null for never. */
  edition: number | null;
  /** Its open `Question`. */
  question: Json | null;
  /** The `Answer` to its last question. */
  answer: Json | null;
  /** When set, its claims include only its own repository and `otherRepositories`. */
  ignoresClaimScope: Flag;
  otherRepositories: Json | null;
  overrides: Json;
  state: 'open' | 'closed';
  /** Null for an item that an older version made, until a control plane next starts. */
  listState: ListState | null;
  /** Raised by each write to the item. The item's other records are ordered by the revision that made them. */
  revision: number;
  /** How many of those writes came from the hosts of its claims. Null for none. */
  hostWrites: number | null;
  verdict: Verdict;
  /** How many accepted failures that verdict has. Null for none. */
  accepted: number | null;
  /** What that verdict fails on, in a line. */
  cause: string | null;
  verdictRevision: number;
  /** The verdict that its first build came to. */
  firstVerdict: Verdict | null;
  /** When it was first seen to be merged. */
  mergedAt: Time | null;
  /** The ordinal of the newest build or amend when the automations last asked for a person. */
  askedAfter: number;
  /** The `Traceparent` of the span that last woke its workflow. */
  trace: string | null;
  /** When the fetch began that the stored heads and pull requests come from. */
  readAt: Time;
  createdAt: Time;
}

export interface HeadRow {
  item: string;
  repository: string;
  head: string;
  /** The commit that the head's changes are measured against. */
  base: string;
  /** The paths that conflict with `base`, when an open pull request has a conflict. */
  conflicts: Json | null;
}

export interface PullRequestRow extends Omit<PullRequest, 'url' | 'checks'> {
  item: string;
  body: string;
  url: string | null;
  /** The evidence comment as last written. */
  comment: string | null;
  /** The commit status as last written, by `statusKey`. */
  status: string | null;
  /** The forge's own checks, with the head that they were read at. */
  checks: Json | null;
}

export interface ClaimRow {
  id: string;
  item: string;
  ordinal: number;
  workflowId: string;
  queue: ClaimKind;
  status: Claim['status'];
  code: string | null;
  reason: string | null;
  runsAgent: Flag;
  requestedBy: string;
  /** The id of the member who asked, if one did. */
  requester: string | null;
  /** The fields of its `ClaimRequest` that have no column of their own. */
  requestDetails: Json;
  /** Its `AgentChoices`, fixed when it is asked for. Null when there are none. */
  choices: Json | null;
  /** The `ModelUse` that its runner last reported. */
  spending: Json | null;
  unrecordedProofsKey: string | null;
  /** Its `ClaimTrace`, where the control plane sends traces. */
  trace: Json | null;
  costBefore: number | null;
  /** What it has cost so far, and when that last rose. */
  costUsd: number | null;
  spentAt: Time | null;
  host: string | null;
  isolation: NonNullable<Claim['isolation']> | null;
  agent: NonNullable<Claim['agent']> | null;
  keptFolder: string | null;
  governingRepository: string | null;
  governingCommit: string | null;
  pushesClosedAt: Time | null;
  /** One sentence for each repository that was left out of the claim, saying why. */
  leftOut: Json | null;
  /** Set when the heads are fixed. */
  plan: Json | null;
  /** What holds it back before it starts, or later the model quota that it waits for. */
  waitingFor: string | null;
  /** When it last joined the end of its priority's queue. Null means `createdAt`. */
  queuedAt: Time | null;
  /** Why the proofs stage left proofs unrecorded. */
  proofsCause: string | null;
  /** Set when its set-up failed: the log that shows why, and its end. */
  setUpFailure: Json | null;
  /** The `candidateKey` of the item's heads at its release. If the forge was down then, the next fetch fills it in. */
  endHeads: string | null;
  /** Set at its release if it ran an agent: whether it failed, or was cancelled after it had pushed. */
  unfinished: Flag | null;
  keyExpiresAt: Time | null;
  cancelledAt: Time | null;
  cancelledBy: string | null;
  createdAt: Time;
  endedAt: Time | null;
}

export interface ClaimRepositoryRow extends Omit<ClaimRepository, 'primary' | 'merged'> {
  claim: string;
  /** The primary is 0. */
  ordinal: number;
  merged: string | null;
}

export interface ResultRow {
  item: string;
  name: string;
  recorder: Recorder;
  /** What the result applies to: a `candidateKey` for a runner's result, and otherwise one commit, or none when empty. */
  subject: string;
  /** Replaces `subject` in the index, since PostgreSQL limits the size of an index entry. */
  subjectHash: string;
  /** The hash of the check that a runner ran. */
  definition: string | null;
  report: Json;
  revision: number;
  createdAt: Time;
}

export interface ArtifactRow {
  id: string;
  item: string;
  name: string;
  kind: ArtifactKind;
  mediaType: string;
  bytes: number;
  criterion: string | null;
  caption: string | null;
  commitId: string | null;
  /** The claim whose item key recorded it. */
  claim: string | null;
  /** Set once its criterion was edited. */
  outdated: Flag | null;
  /** When retention removed its bytes. */
  removedAt: Time | null;
  recorder: Recorder;
  revision: number;
  createdAt: Time;
}

export interface LogRow {
  id: string;
  claim: string;
  name: string;
  /** While it is `growing`, its blob may have up to a mebibyte more. */
  bytes: number;
  growing: Flag | null;
  revision: number;
}

/** What a claim left unpushed in one repository. */
export interface PatchRow extends Omit<Patch, 'current' | 'checkpoint'> {
  /** Without a checkpoint, the key of the patch's blob. */
  id: string;
  /** Its `StoredCheckpoint`. */
  checkpoint: Json | null;
  /** Set when a person has dealt with it. */
  settled: Flag | null;
}

export interface SessionRow {
  id: string;
  item: string;
  traceId: string;
  subagent: Flag;
  recorder: Recorder;
  agent: NonNullable<Session['agent']> | null;
  continues: string | null;
  savedAt: Time | null;
  /** The digest's turns, tokens and cost. */
  summary: Json;
  digestHash: string;
  digestBytes: number;
  /** The uploader's name for the copy of the transcript that is stored. */
  copyId: string | null;
  /** The key of the transcript's blob. When null, the key is `id`. */
  blobKey: string | null;
  bytes: number;
  revision: number;
}

export interface Tables
  extends AccountTables, ConversationTables, ForgeTables, NotificationTables, ReviewTables {
  repositories: RepositoryRow;
  items: ItemRow;
  /** What a search looks through. Separate from `items`, so that reading an item does not load its text twice. */
  itemTexts: { item: string; folded: string; title: string | null };
  blockers: { item: string; blocker: string };
  /** `id` is its id in Temporal, and `details` the rest of its `StoredSchedule`. */
  schedules: { factory: string; name: string; id: string; details: Json };
  heads: HeadRow;
  pullRequests: PullRequestRow;
  claims: ClaimRow;
  patches: PatchRow;
  claimRepositories: ClaimRepositoryRow;
  stages: { claim: string; name: string; at: Time; endedAt: Time | null; revision: number };
  judgeGroups: {
    claim: string;
    name: string;
    start: number;
    stop: number;
    attempt: number;
    outcome: Json;
    tokens: Json;
  };
  keptPasses: { item: string; name: string; passes: Json };
  results: ResultRow;
  artifacts: ArtifactRow;
  findings: { item: string; ordinal: number; finding: Json; recorder: Recorder };
  auditEvents: { id: string; factory: string; item: number; event: Json };
  logs: LogRow;
  sessions: SessionRow;
  /** Separate from `sessions`, so that listing sessions does not load their commands. */
  digests: { session: string; digest: Json };
  /** The database blob store's rows: the bytes of the blob `owner` that end at the offset `stop`. */
  chunks: { owner: string; stop: number; data: Buffer };
  /** The blobs that no record refers to. */
  uploads: { id: string; createdAt: Time };
  outbox: { id: string; factory: string; workflowId: string; ordinal: number; message: Json };
  replies: { id: string; fingerprint: string; sealed: Buffer | null; createdAt: Time };
}
