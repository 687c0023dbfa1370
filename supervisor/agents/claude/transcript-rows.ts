import { z } from 'zod';

const Id = z.string().max(200);
const Model = z.string().min(1).max(150);
/** A token count. No real reply comes near the bound, which keeps the sums exact. */
const Count = z.int().min(0).max(1e9).catch(0);

/** Reads the blocks that fit `block`, and passes over text, thinking and whatever is added later. */
function blocksOf<T>(block: z.ZodType<T>): z.ZodType<T[]> {
  return z.array(z.unknown()).transform((all) => all.flatMap((one) => block.safeParse(one).data ?? []));
}

const ToolCall = z.object({
  type: z.literal('tool_use'),
  id: Id,
  name: z.string(),
  input: z.object({
    command: z.string().optional(),
    file_path: z.string().optional(),
    notebook_path: z.string().optional(),
  }),
});
export type ToolCall = z.infer<typeof ToolCall>;

const ToolResult = z.object({
  type: z.literal('tool_result'),
  tool_use_id: Id,
  is_error: z.boolean().optional(),
  content: z
    .union([
      z.string(),
      blocksOf(z.object({ text: z.string() })).transform((all) => all.map(({ text }) => text).join('\n')),
    ])
    .catch(''),
});
export type ToolResult = z.infer<typeof ToolResult>;

const Counts = z.object({
  input_tokens: Count,
  output_tokens: Count,
  cache_read_input_tokens: Count,
  cache_creation_input_tokens: Count,
  cache_creation: z.object({ ephemeral_1h_input_tokens: Count }).nullish(),
});
export type Counts = z.infer<typeof Counts>;

export const Usage = Counts.extend({
  speed: z.string().nullish(),
  inference_geo: z.string().nullish(),
  /** Each time that a model ran for this reply. The counts above leave out compaction, advisors and declined tries. */
  iterations: blocksOf(Counts.extend({ type: z.string(), model: Model.nullish() })).nullish(),
  server_tool_use: z.record(Model, Count).nullish(),
});
export type Usage = z.infer<typeof Usage>;

const ReplyRow = z.object({
  type: z.literal('assistant'),
  timestamp: z.string().optional(),
  message: z.object({ id: Id, model: Model, usage: Usage.nullish(), content: blocksOf(ToolCall) }),
});
export type ReplyRow = z.infer<typeof ReplyRow>;

const ResultRow = z.object({
  type: z.literal('user'),
  message: z.object({ content: blocksOf(ToolResult) }),
  permissionDecision: z.object({ decision: z.string() }).optional().catch(undefined),
  /** Absent from a subagent's transcript. */
  toolUseResult: z
    .object({
      interrupted: z.boolean().optional(),
      backgroundTaskId: z.string().optional(),
      /** Present when Claude Code excused a failing exit status, such as that of a final `grep`. */
      returnCodeInterpretation: z.string().optional(),
      hiddenRunFailure: z.string().optional(),
    })
    .optional()
    .catch(undefined),
});
export type ResultRow = z.infer<typeof ResultRow>;

const CompactionRow = z.object({ type: z.literal('system'), subtype: z.literal('compact_boundary') });

const Row = z.discriminatedUnion('type', [ReplyRow, ResultRow, CompactionRow]);

/** The parts of a transcript line that a digest needs. Undefined for a cut-off or unknown line. */
export function readRow(line: string): z.infer<typeof Row> | undefined {
  try {
    // `trim` also drops a byte-order mark.
    return Row.safeParse(JSON.parse(line.trim())).data;
  } catch {
    return undefined;
  }
}
