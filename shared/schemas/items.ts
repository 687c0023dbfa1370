import { z } from 'zod';
import { Claim } from './claims.ts';
import { ArtifactKind, Criterion, Evidence, Finding, Recorder, Verdict } from './evidence.ts';

export const PullRequest = z.object({
  repository: z.string(),
  number: z.int(),
  branch: z.string(),
  base: z.string(),
  head: z.string(),
  state: z.enum(['open', 'merged', 'closed']),
  title: z.string(),
  url: z.string().optional(),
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
  createdAt: z.iso.datetime(),
});
export type Comment = z.infer<typeof Comment>;

/** A member's word that a criterion needs no proof. */
export const Acceptance = z.object({ criterion: z.string(), by: z.string(), reason: z.string() });
export type Acceptance = z.infer<typeof Acceptance>;

export const ItemSummary = z.object({
  item: z.int(),
  title: z.string(),
  repository: z.string(),
  state: z.enum(['open', 'closed']),
  verdict: Verdict,
  createdAt: z.iso.datetime(),
});
export type ItemSummary = z.infer<typeof ItemSummary>;

export const Item = z.object({
  ...ItemSummary.shape,
  ...Evidence.shape,
  factory: z.string(),
  body: z.string(),
  criteria: z.array(Criterion),
  /** The agent wrote the criteria that it is judged by. */
  criteriaByAgent: z.boolean(),
  pullRequests: z.array(PullRequest),
  /** Oldest first. */
  claims: z.array(Claim),
  artifacts: z.array(Artifact),
  findings: z.array(Finding.extend({ recorder: Recorder })),
});
export type Item = z.infer<typeof Item>;
