import { z } from 'zod';
import { CommandFact, CommandStatus } from './facts.ts';
import { AgentName } from './settings.ts';

/** Safe as a file name and as a URL segment. */
export const TRACE_ID = /^[A-Za-z0-9][A-Za-z0-9_-]{0,199}$/;

/** A digest keeps at most so many commands, and as many edits. */
export const MAX_ACTIONS = 20_000;
export const MAX_COMMAND_LENGTH = 100_000;
export const MAX_PATH_LENGTH = 4096;
export const MAX_MODELS = 50;

export const TraceId = z.string().regex(TRACE_ID);
export const ModelId = z.string().min(1).max(200);

const Count = z.int().nonnegative();

export const Tokens = z.object({
  input: Count,
  output: Count,
  cacheRead: Count,
  cacheWrite: Count,
  /** The part of `cacheWrite` that is kept for an hour, which costs more. */
  cacheWriteHour: Count.optional(),
  /** Searches that the provider ran, for a fee each. */
  webSearches: Count.optional(),
});
export type Tokens = z.infer<typeof Tokens>;

export const TokensByModel = z
  .record(ModelId, Tokens)
  .refine((usage) => Object.keys(usage).length <= MAX_MODELS, `Expected at most ${MAX_MODELS} models.`);
export type TokensByModel = z.infer<typeof TokensByModel>;

const Action = z.object({
  status: CommandStatus,
  /** The model's reply that asked for it, from 1. */
  turn: Count,
  /** Its place among the tool calls of its session. */
  index: Count,
  /** Milliseconds since 1970. It never goes back within a session. */
  at: Count,
});

export const SessionCommand = Action.extend({
  ...CommandFact.shape,
  command: z.string().max(MAX_COMMAND_LENGTH),
});
export type SessionCommand = z.infer<typeof SessionCommand>;

export const SessionEdit = Action.extend({ file: z.string().max(MAX_PATH_LENGTH) });
export type SessionEdit = z.infer<typeof SessionEdit>;

/** What is kept of one transcript. */
export const SessionDigest = z.object({
  turns: Count,
  tokens: TokensByModel,
  /** Null when a model has no known price, or a part of the transcript was not read. */
  costUsd: z.number().nonnegative().nullable(),
  commands: z.array(SessionCommand).max(MAX_ACTIONS),
  edits: z.array(SessionEdit).max(MAX_ACTIONS),
  /** Why the transcript may hold commands or edits besides these. */
  incomplete: z.string().max(1000).optional(),
});
export type SessionDigest = z.infer<typeof SessionDigest>;

export const LinkedSession = z.strictObject({
  subagent: z.boolean(),
  digest: SessionDigest,
  /** Set for a session that this agent can go on with: a builder's own, or a person's. */
  agent: AgentName.optional(),
  /** The part of a resumed session that comes before this one. Each part holds only its own lines. */
  continues: TraceId.optional(),
});
export type LinkedSession = z.infer<typeof LinkedSession>;

export const Cost = z.object({ usd: z.number(), complete: z.boolean() });
export type Cost = z.infer<typeof Cost>;

/** What went through a gateway to the models. It is incomplete when a price or a reply's usage was unknown. */
export const Spent = Cost.extend({
  tokens: TokensByModel,
  /** The time that the replies took. */ ms: z.number().optional(),
});
export type Spent = z.infer<typeof Spent>;

/** A claim's use of models so far. A part is absent until it has made a request. */
export const ModelUse = z.object({
  build: Spent.optional(),
  judge: Spent.optional(),
  /** Set while the gateway waits for a model that is busy. */
  waitingFor: z.string().max(1000).optional(),
});
export type ModelUse = z.infer<typeof ModelUse>;
