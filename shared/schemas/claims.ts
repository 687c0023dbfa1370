import { z } from 'zod';
import { MAX_QUALIFIED_LENGTH } from '../qualified-name.ts';
import { Question } from './conversation.ts';
import { PlannedJudge } from './judge.ts';
import { Cost } from './sessions.ts';
import { AgentChoices, AgentName, Isolation, Overrides } from './settings.ts';

export const Commit = z.string().regex(/^[0-9a-f]{40}$/, 'expected a commit id of 40 hex digits');

/** The commit of the claim's branch, by repository. A repository that was not pushed in is absent. */
export const Heads = z.record(z.string(), Commit);
export type Heads = z.infer<typeof Heads>;

/**
 * What a claim checks, and what evidence belongs to. For each repository that has a head: that head, the commit of its
 * base, and the commit that is checked out. A build's candidate checks out the heads.
 */
export const Candidate = z.record(z.string(), z.object({ head: Commit, base: Commit, commit: Commit }));
export type Candidate = z.infer<typeof Candidate>;

export const ClaimKind = z.enum(['build', 'amend', 'merge']);
export type ClaimKind = z.infer<typeof ClaimKind>;

export const StageEntry = z.object({
  name: z.string().max(MAX_QUALIFIED_LENGTH),
  at: z.iso.datetime(),
  /** It is reported as the next stage begins. */
  endedAt: z.iso.datetime().optional(),
});
export type StageEntry = z.infer<typeof StageEntry>;

/** What builds: an agent, or a command of the team's own. */
export const Builder = z.enum([...AgentName.options, 'command']);

export const Claim = z.object({
  id: z.string(),
  item: z.int(),
  queue: ClaimKind,
  status: z.enum(['waiting', 'running', 'succeeded', 'failed', 'cancelled']),
  /** Why it did not succeed, for programs: `exit_status`, `time_limit`, `host_lost` and so on. */
  code: z.string().optional(),
  reason: z.string().optional(),
  ranAgent: z.boolean(),
  /** What its runner builds with. Absent from a claim with no agent. */
  agent: Builder.optional(),
  /** Its agent starts a new session. */
  fresh: z.literal(true).optional(),
  /** For a rerun, the one stage that it runs. */
  reruns: z.string().optional(),
  /** Its agent's question, while that is open. */
  question: Question.optional(),
  /** A member's name, or `Temporal` for a cancel of the workflow. */
  cancelledBy: z.string().optional(),
  /** Where on its host the checkouts are kept, since no checkpoint could hold all of the work. */
  keptFolder: z.string().optional(),
  /** What it asks of its runner, where it or its repository chooses anything. */
  choices: AgentChoices.optional(),
  /** What its agent and its judges spent through the gateway. */
  cost: Cost.optional(),
  /** Set while it waits for other items, the daily budget, a runner that can serve it, or model quota. */
  waitingFor: z.string().optional(),
  requestedBy: z.string(),
  host: z.string().optional(),
  isolation: Isolation.optional(),
  workflowId: z.string(),
  /** Set where the control plane sends traces. */
  traceId: z.string().optional(),
  /** How long its agent waited for the model's replies, summed over its requests. */
  modelSeconds: z.number().optional(),
  createdAt: z.iso.datetime(),
  endedAt: z.iso.datetime().optional(),
  /** Each stage that has begun, in order. */
  stages: z.array(StageEntry),
});
export type Claim = z.infer<typeof Claim>;

export const ClaimRepository = z.object({
  name: z.string(),
  primary: z.boolean(),
  branch: z.string(),
  defaultBranch: z.string(),
  /** At assignment, the commit of its pull request's base branch, or else of the default branch. */
  base: Commit,
  /** What the build starts from: the branch's head when it is continued, else `base`. */
  start: Commit,
  /** The head of a merged branch of this name that is still on the origin. The first push replaces it. */
  merged: Commit.optional(),
});
export type ClaimRepository = z.infer<typeof ClaimRepository>;

export const LinkedRepository = z.object({ name: z.string(), url: z.string() });
export type LinkedRepository = z.infer<typeof LinkedRepository>;

/** What a runner needs to start a claim. Fixed at assignment. */
export const ClaimDetails = z.object({
  claim: z.string(),
  factory: z.string(),
  item: z.int(),
  queue: ClaimKind,
  runsAgent: z.boolean(),
  /** The primary comes first. */
  repositories: z.array(ClaimRepository).min(1),
  /** The repositories in which a merge's candidate has commits that only the control plane holds. */
  mergedIn: z.array(z.string()).optional(),
  /** A merge's candidate also holds items that are ahead in the queue. */
  hasItemsAhead: z.boolean().optional(),
  /** For each repository that had to be left out of the claim, a sentence that says why. */
  leftOut: z.array(z.string()).optional(),
  /** Every repository of the factory at present, since a submodule can name any of them. */
  linked: z.array(LinkedRepository),
  /** Whether its checks come from the factory's governing repository. */
  isGoverned: z.boolean(),
  /** When false, the primary's base commit has no recipe, and the sandbox can start before the runner has fetched it. */
  mayHaveRecipe: z.boolean(),
  /** When false, that commit has no prepare file and names no runtimes. */
  mayPrepare: z.boolean(),
  /** Nobody would answer a question. */
  unattended: z.boolean().optional(),
  overrides: Overrides,
  choices: AgentChoices.optional(),
  keyExpiresAt: z.iso.datetime(),
});
export type ClaimDetails = z.infer<typeof ClaimDetails>;

export const PlannedCheck = z.object({
  name: z.string(),
  command: z.string(),
  /** It gets a sandbox of its own, and may run beside the others. */
  parallel: z.boolean().optional(),
  /** Its validator `needs` the sessions, which the base has none of. */
  readsSessions: z.boolean().optional(),
});
export type PlannedCheck = z.infer<typeof PlannedCheck>;

export const PlannedTests = z.object({
  /** Absent for the item's own. */
  repository: z.string().optional(),
  command: z.string(),
  select: z.string().optional(),
  suites: z
    .array(
      z.object({
        name: z.string(),
        dir: z.string().optional(),
        command: z.string(),
        select: z.string().optional(),
      }),
    )
    .optional(),
  paths: z.array(z.string()),
  /** Only `tests:pass` is asked for. */
  passOnly: z.boolean().optional(),
});
export type PlannedTests = z.infer<typeof PlannedTests>;

/** What a runner verifies once the command has ended: the candidate and the governing commit's checks. */
export const Plan = z.looseObject({
  candidate: Candidate,
  judges: z.array(PlannedJudge),
  checks: z.array(PlannedCheck),
  tests: PlannedTests.optional(),
  /** Those of the other repositories that the item changes. */
  otherTests: z.array(PlannedTests).optional(),
  /** The ids of the rows for mutants that are wanted. */
  mutants: z.array(z.string()).optional(),
});
export type Plan = z.infer<typeof Plan>;

/** How a runner reaches an origin. On plain git it has no `authorization`: the account's own access serves. */
export const Access = z.object({
  url: z.string(),
  authorization: z.string().optional(),
  /** The token was made seconds ago, so some of the forge's servers may still refuse it. */
  isNew: z.boolean().optional(),
  /** The folders of workflow files that a push may not change, where the token cannot see to that. */
  closedFolders: z.array(z.string()).optional(),
});
export type Access = z.infer<typeof Access>;

export const AccessKind = z.enum(['read', 'push']);
export type AccessKind = z.infer<typeof AccessKind>;
