import { z } from 'zod';
import { MAX_PROOFS_CAUSE_LENGTH, MAX_RESULT_BYTES, MAX_TEST_RESULTS_BYTES } from '../limits.ts';
import { MAX_QUALIFIED_LENGTH } from '../qualified-name.ts';
import { Name, RepositoryName } from '../schemas/accounts.ts';
import { Access, AccessKind, Builder, ClaimDetails, Heads, Plan, StageEntry } from '../schemas/claims.ts';
import { ChangedPart } from '../schemas/evidence.ts';
import { Item } from '../schemas/items.ts';
import { GroupReport } from '../schemas/judge.ts';
import { PolicyOutline } from '../schemas/policy-outline.ts';
import { RunnerResult, TestResults } from '../schemas/runner-results.ts';
import { ModelUse } from '../schemas/sessions.ts';
import { Isolation } from '../schemas/settings.ts';
import { BYTES, Done, type Route } from './route.ts';

export const MAX_LOG_CHUNK_BYTES = 1024 * 1024;
export const MAX_CLAIM_LOG_BYTES = 512 * 1024 * 1024;
export const MAX_CLAIM_LOGS = 200;

export const ClaimParams = z.object({ claim: Name });

export const GovernedContext = z.object({
  repository: z.string(),
  commit: z.string(),
  /** `AGENTS.md` and `skills/<name>/…`, with their content in base64. */
  files: z.array(z.object({ path: z.string(), executable: z.boolean(), content: z.string() })),
});
export type GovernedContext = z.infer<typeof GovernedContext>;

const LogName = z
  .string()
  .regex(/^(repositories\/((?!\.\.?\/)[\w.-]{1,100}\/){2})?(checks\/(base\/)?)?[a-z][a-z0-9._-]{0,80}\.log$/);

/** Every route under `/v1/claims` answers only the key of the host that holds the claim, while it is live unless it has `afterEnd`. */
const BY_HOLDER = { permission: 'claims.run', params: ClaimParams } as const;

export const runnerRoutes = {
  'GET /v1/claims/:claim': {
    summary: 'Read what to build',
    ...BY_HOLDER,
    reply: ClaimDetails,
  },
  'GET /v1/claims/:claim/revision': {
    summary:
      "Wait up to 20 seconds for the item's `revision` to pass `after`. A host's own writes do not count",
    ...BY_HOLDER,
    query: z.object({ after: z.coerce.number<number>().int().min(0).default(0) }),
    reply: z.object({ revision: z.int(), keyExpiresAt: z.iso.datetime() }),
  },
  'GET /v1/claims/:claim/item': {
    summary: "Read the claim's item",
    ...BY_HOLDER,
    reply: Item,
  },
  'POST /v1/claims/:claim/key': {
    summary: "Get the claim's item key. Any earlier one stops working",
    ...BY_HOLDER,
    reply: z.object({ secret: z.string() }),
  },
  'PUT /v1/claims/:claim/isolation': {
    summary: 'Report what the claim runs in, and what builds',
    ...BY_HOLDER,
    body: z.strictObject({ isolation: Isolation, agent: Builder.optional() }),
    reply: Done,
  },
  'POST /v1/claims/:claim/access': {
    // It holds a repository token, which is never stored.
    keepsNoReply: true,
    summary:
      'Ask to fetch from, or push to, a repository of the claim. With `submodule`, to fetch from any linked one',
    ...BY_HOLDER,
    body: z.strictObject({ repository: RepositoryName, kind: AccessKind, submodule: z.boolean().optional() }),
    reply: Access,
  },
  'POST /v1/claims/:claim/stages': {
    summary: 'Report that a stage has begun. The stage `command` means that the agent ran',
    ...BY_HOLDER,
    body: StageEntry.pick({ name: true, at: true }).extend({
      /** The stages that have ended since the last report. */
      ended: z
        .array(StageEntry.pick({ name: true, at: true }))
        .max(1000)
        .default([]),
    }),
    reply: Done,
  },
  'PUT /v1/claims/:claim/logs/:name': {
    keepsNoReply: true,
    summary: 'Store a piece of a log. Bytes that are stored already are ignored',
    permission: 'claims.run',
    params: ClaimParams.extend({ name: LogName }),
    query: z.object({ offset: z.coerce.number<number>().int().min(0) }),
    body: BYTES,
    maxBytes: MAX_LOG_CHUNK_BYTES,
    reply: Done,
  },
  'GET /v1/claims/:claim/plan': {
    summary: "Read the claim's candidate and the checks to run on it",
    ...BY_HOLDER,
    reply: Plan.extend({ heads: Heads }),
  },
  'PUT /v1/claims/:claim/proofs-cause': {
    summary: "Say why the proofs stage left proofs unrecorded, for the claim's reason",
    ...BY_HOLDER,
    // A character can take two UTF-16 units.
    body: z.strictObject({ cause: z.string().max(2 * MAX_PROOFS_CAUSE_LENGTH) }),
    reply: Done,
  },
  'PUT /v1/claims/:claim/set-up-failure': {
    summary: "Name the log that shows why the build's set-up failed, and give its end",
    ...BY_HOLDER,
    body: RunnerResult.pick({ log: true, output: true }),
    reply: Done,
  },
  'PUT /v1/claims/:claim/results/:name': {
    summary: "Record the result of a planned check for the claim's candidate",
    permission: 'claims.run',
    params: ClaimParams.extend({ name: z.string().max(MAX_QUALIFIED_LENGTH) }),
    body: RunnerResult,
    maxBytes: MAX_RESULT_BYTES,
    reply: Done,
  },
  'PUT /v1/claims/:claim/model-use': {
    summary: 'Report what the claim has spent on models so far, and whether it waits for one',
    ...BY_HOLDER,
    body: ModelUse,
    reply: Done,
  },
  'PUT /v1/claims/:claim/tests': {
    summary: "Record the results of the tests stage for the claim's candidate",
    ...BY_HOLDER,
    body: TestResults,
    maxBytes: MAX_TEST_RESULTS_BYTES,
    reply: Done,
  },
  'GET /v1/claims/:claim/policy': {
    summary: "Read the checks at the claim's governing commit",
    ...BY_HOLDER,
    reply: PolicyOutline,
  },
  'GET /v1/claims/:claim/context': {
    summary: "Read the governing repository's instructions and skills, at the claim's governing commit",
    ...BY_HOLDER,
    reply: GovernedContext,
  },
  'POST /v1/claims/:claim/judges/:name/groups': {
    summary: 'Report one run of a planned judge',
    permission: 'claims.run',
    params: ClaimParams.extend({ name: z.string().max(MAX_QUALIFIED_LENGTH) }),
    body: GroupReport,
    reply: Done,
  },
  'GET /v1/claims/:claim/accepted-changes': {
    summary:
      "Read the fingerprints of the changes to the item's checks and set-up that a member has accepted",
    ...BY_HOLDER,
    reply: z.object({ fingerprints: z.array(z.string()) }),
  },
  'POST /v1/claims/:claim/changes-to-accept': {
    summary: 'Report the changes for which a set-up that failed got no `setupSecrets`',
    ...BY_HOLDER,
    body: z.strictObject({ changes: z.array(ChangedPart).max(1000) }),
    reply: Done,
  },
} satisfies Record<string, Route>;
