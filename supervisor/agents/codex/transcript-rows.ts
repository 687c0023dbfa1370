import { z } from 'zod';
import { TraceId } from '../../../shared/schemas/sessions.ts';
import { Count } from './usage.ts';

const Id = z.string().max(200);
const Tally = Count.catch(0);

const Meta = z.object({
  id: TraceId,
  /** For a subagent, the id of the session at the root. */
  session_id: TraceId.optional(),
  parent_thread_id: Id.nullish(),
  cwd: z.string().optional(),
});
export type Meta = z.infer<typeof Meta>;

const Reply = z.object({
  thread_id: Id,
  response_id: Id,
  model: z.string().min(1).max(150),
  usage: z.object({
    input_tokens: Tally,
    output_tokens: Tally,
    cached_input_tokens: Tally,
    cache_write_input_tokens: Tally,
  }),
});
export type Reply = z.infer<typeof Reply>;

const Command = z.object({
  type: z.literal('CommandExecution'),
  id: Id,
  command: z.array(z.string()),
  source: z.string().optional(),
  status: z.string(),
  exit_code: z.int().nullish(),
  aggregated_output: z.string().nullish(),
});
export type Command = z.infer<typeof Command>;

const Patch = z.object({
  type: z.literal('FileChange'),
  id: Id,
  changes: z.record(z.string(), z.object({ move_path: z.string().nullish() })),
  status: z.string().nullish(),
});
export type Patch = z.infer<typeof Patch>;

const Completed = z.object({
  type: z.literal('item_completed'),
  thread_id: Id,
  started_at_ms: z.int().min(0).catch(0),
  item: z.discriminatedUnion('type', [Command, Patch]),
});
export type Completed = z.infer<typeof Completed>;

const Row = z.discriminatedUnion('type', [
  z.object({ type: z.literal('session_meta'), payload: Meta }),
  z.object({ type: z.literal('token_usage_record'), payload: Reply }),
  z.object({ type: z.literal('event_msg'), payload: Completed }),
  z.object({
    type: z.literal('response_item'),
    payload: z.union([
      z.object({ type: z.enum(['function_call', 'custom_tool_call']), call_id: Id }),
      z.object({ type: z.enum(['web_search_call', 'image_generation_call']) }),
    ]),
  }),
]);

/** The parts of a transcript line that a digest needs. Undefined for a cut-off or unknown line. */
export function readRow(line: string): z.infer<typeof Row> | undefined {
  try {
    return Row.safeParse(JSON.parse(line.trim())).data;
  } catch {
    return undefined;
  }
}
