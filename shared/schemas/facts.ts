import { z } from 'zod';
import {
  ArtifactKind,
  RecordedItem,
  Criteria,
  FailsOnBase,
  Fingerprint,
  MAX_CHECK_ITEMS,
  PassOrFail,
  Recorder,
} from './evidence.ts';

export const CommandStatus = z.enum(['ok', 'error', 'rejected']);
export type CommandStatus = z.infer<typeof CommandStatus>;

/** A shell line of a session, as typed. */
export const CommandFact = z.strictObject({
  command: z.string(),
  status: CommandStatus,
  /** Its output reported failing tests, whatever its exit status was. */
  testsFailed: z.boolean().optional(),
});
export type CommandFact = z.infer<typeof CommandFact>;

/** False for a record of an earlier commit, or of an earlier definition of its check. */
const Current = z.boolean().default(true);

export const ResultFact = z.strictObject({
  name: z.string(),
  result: PassOrFail,
  recorder: Recorder,
  current: Current,
  /** The name of the member, key or host that recorded it. */
  by: z.string().optional(),
  code: z.string().optional(),
  reason: z.string().optional(),
  log: z.string().optional(),
  /** The claim that has that log. */
  claim: z.string().optional(),
  output: z.string().optional(),
  link: z.string().optional(),
  failsOnBase: FailsOnBase,
  items: z.array(RecordedItem).max(MAX_CHECK_ITEMS).optional(),
  fingerprint: Fingerprint,
});
export type ResultFact = z.infer<typeof ResultFact>;

export const ArtifactFact = z.strictObject({
  kind: ArtifactKind,
  for: z.string().optional(),
  recorder: Recorder.optional(),
  /** A build emitted it that still runs, or that ended at the present heads. */
  ofCurrentBuild: z.boolean().optional(),
  current: Current,
});
export type ArtifactFact = z.infer<typeof ArtifactFact>;

export const IssueFact = z.strictObject({
  type: z.string().nullish(),
  labels: z.array(z.string()).default([]),
});

/** All that the policy engine knows about an item. It is also the facts file of `policy eval`. */
export const Facts = z.strictObject({
  changedPaths: z.array(z.string()).nullable().default([]),
  repositories: z.array(z.string()).default([]),
  linkedRepositories: z.array(z.string()).optional(),
  issue: IssueFact.nullable().default(null),
  isRefactoring: z.boolean().optional(),
  claim: z.enum(['live', 'ended', 'never']).default('ended'),
  commands: z.array(CommandFact).nullable().default([]),
  editsRecorded: z.boolean().default(true),
  /** Why the sessions may have done more than was recorded. */
  sessionsIncomplete: z.string().optional(),
  /** Oldest first. */
  results: z.array(ResultFact).default([]),
  artifacts: z.array(ArtifactFact).default([]),
  criteria: Criteria.default([]),
  /** How often the item's text was edited. Absent for never. */
  edition: z.int().optional(),
});
export type Facts = z.infer<typeof Facts>;
