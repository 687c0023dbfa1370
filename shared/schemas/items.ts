import { z } from 'zod';
import { ForgeProblem } from './accounts.ts';
import { Claim, Commit, Heads } from './claims.ts';
import { Attachment, Delivery, Question } from './conversation.ts';
import { ArtifactKind, Criterion, Evidence, Finding, Recorder, Verdict } from './evidence.ts';
import { Priority } from './item-order.ts';
import { LeftQueue, QueuePlace } from './merge-queue.ts';
import { CommentLine, Merge } from './review.ts';
import { Cost, LinkedSession, TokensByModel } from './sessions.ts';

/** A check of the forge's own. It is shown, and is no part of the verdict. */
export const ForgeCheck = z.object({ name: z.string(), state: z.enum(['pass', 'fail', 'waiting']) });
export type ForgeCheck = z.infer<typeof ForgeCheck>;

/** The issue that an item was made from, as it was then. */
export const Issue = z.object({
  number: z.int(),
  url: z.string(),
  type: z.string().nullable(),
  labels: z.array(z.string()),
});
export type Issue = z.infer<typeof Issue>;

export const PullRequest = z.object({
  repository: z.string(),
  number: z.int(),
  branch: z.string(),
  base: z.string(),
  head: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
  title: z.string(),
  url: z.string().optional(),
  /** How many commits of the base its head lacks. Only in a read of the item, while it is open. */
  behind: z.int().optional(),
  /** Absent until they have been read at this head. */
  checks: z.array(ForgeCheck).optional(),
  /** The name of the forge that `checks` come from. */
  checksOn: z.string().optional(),
});
export type PullRequest = z.infer<typeof PullRequest>;

export const Artifact = z.object({
  id: z.string(),
  name: z.string(),
  kind: ArtifactKind,
  mediaType: z.string(),
  bytes: z.int(),
  for: z.string().optional(),
  caption: z.string().optional(),
  commit: z.string().optional(),
  recorder: Recorder,
  current: z.boolean(),
});
export type Artifact = z.infer<typeof Artifact>;

export const Comment = z.object({
  id: z.string(),
  thread: z.string(),
  author: z.string(),
  authorKind: z.enum([...Recorder.options, 'system']),
  body: z.string(),
  /** Set for a comment on a line, and for each answer in its thread. */
  line: CommentLine.optional(),
  /** Absent from a comment that asks no agent. */
  delivery: Delivery.optional(),
  attachments: z.array(Attachment).optional(),
  createdAt: z.iso.datetime(),
});
export type Comment = z.infer<typeof Comment>;

export const Session = z.object({
  traceId: z.string(),
  subagent: z.boolean(),
  recorder: Recorder,
  /** Absent from a session that a person synced. */
  claim: z.string().optional(),
  ...LinkedSession.pick({ agent: true, continues: true }).shape,
  /** When it last grew. Absent from one that an older version stored. */
  savedAt: z.iso.datetime().optional(),
  turns: z.int(),
  tokens: TokensByModel,
  cost: Cost,
  /** Why its commands, edits or cost may lack a part of the transcript. */
  incomplete: z.string().optional(),
  /** The length of the stored transcript. */
  bytes: z.int(),
});
export type Session = z.infer<typeof Session>;

/** A build's commits and working tree at one moment. `shared/claims/unpushed.ts` describes its commit. */
export const Checkpoint = z.object({
  commit: Commit,
  /** The commit of the origin that the work builds on. */
  from: Commit,
  /** How many commits are not pushed, and how many files differ from the last of them. */
  commits: z.int(),
  files: z.int(),
  savedAt: z.iso.datetime(),
});
export type Checkpoint = z.infer<typeof Checkpoint>;

/** What a claim left unpushed in one repository. */
export const Patch = z.object({
  claim: z.string(),
  repository: z.string(),
  /** As it is stored. */
  bytes: z.int(),
  /** How many files it lacks. */
  leftOut: z.int(),
  /** No later claim and no person has taken it over, so the next agent gets it. */
  current: z.boolean(),
  /** Absent from what an older version stored, which is only a patch. */
  checkpoint: Checkpoint.optional(),
});
export type Patch = z.infer<typeof Patch>;

/** An item that must be merged before another is built. */
export const Blocker = z.object({
  item: z.int(),
  title: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
});
export type Blocker = z.infer<typeof Blocker>;

export const ItemSummary = z.object({
  item: z.int(),
  title: z.string(),
  repository: z.string(),
  /** A merged item's pull requests have ended, one of them in a merge. Closing it leaves it merged. */
  state: z.enum(['open', 'merged', 'closed']),
  verdict: Verdict,
  /** How many failures members have accepted. Absent when there is none. */
  accepted: z.int().optional(),
  /** What its agent has asked, until a member answers. */
  question: Question.optional(),
  /** Set while a member has stopped its automations. */
  paused: z.object({ by: z.string(), at: z.iso.datetime() }).optional(),
  priority: Priority,
  /** Set when it joins the merge queue by itself, with that member's right. */
  autoMerge: z.object({ by: z.string() }).optional(),
  /** The id of the batch that it belongs to, and the name of the schedule that made it. */
  batch: z.string().optional(),
  schedule: z.string().optional(),
  /** Set when it was closed because its agent found nothing to change. */
  unchanged: z.literal(true).optional(),
  createdAt: z.iso.datetime(),
});
export type ItemSummary = z.infer<typeof ItemSummary>;

export const Item = z.object({
  ...ItemSummary.shape,
  ...Evidence.shape,
  /** Set once it is closed, be it merged or not. It then takes no more work. */
  closed: z.literal(true).optional(),
  /** Absent when it waits for no other item. */
  after: z.array(Blocker).optional(),
  /** The verdict in one line, as every output gives it. */
  headline: z.string(),
  factory: z.string(),
  /** Its page. Absent on a server that does not know its public address. */
  url: z.string().optional(),
  body: z.string(),
  issue: Issue.optional(),
  criteria: z.array(Criterion),
  /** The agent wrote the criteria that it is judged by. */
  criteriaByAgent: z.boolean(),
  /** A member has said that it changes no behaviour, so it needs no new test. */
  refactor: z.literal(true).optional(),
  /** The commit that the rows are about, in each repository that the item changes. */
  heads: Heads,
  pullRequests: z.array(PullRequest),
  /** Oldest first. Absent when none was made through the control plane. */
  merges: z.array(Merge).optional(),
  /** Set while it is in the merge queue. */
  queued: QueuePlace.optional(),
  /** Set when it left the queue at these heads. */
  leftQueue: LeftQueue.optional(),
  /** Absent while the forges of its repositories work. */
  forgeProblems: z.array(ForgeProblem).optional(),
  /** Oldest first. */
  claims: z.array(Claim),
  /** Oldest first. */
  sessions: z.array(Session),
  /** Every run of a judge, over all claims. */
  judging: Session.pick({ tokens: true, cost: true }).extend({ runs: z.int() }),
  cost: Cost,
  artifacts: z.array(Artifact),
  /** Its own and those of its comments, oldest first. Absent when there is none. */
  attachments: z.array(Attachment).optional(),
  /** Oldest first. Absent when no claim left any. */
  patches: z.array(Patch).optional(),
  findings: z.array(Finding.extend({ recorder: Recorder })),
});
export type Item = z.infer<typeof Item>;
