import { z } from 'zod';
import { TraceId } from '../schemas/sessions.ts';
import { shellQuoted } from '../text.ts';
import { Count, Id, Image, Model, textAndImages, type Entry } from './entries.ts';

const DATA_URL = /^data:([\w/]+);base64,/;

const Shown = textAndImages(
  z
    .object({ image_url: z.string() })
    .transform(({ image_url: url }): unknown => ({
      mediaType: DATA_URL.exec(url)?.[1],
      data: url.replace(DATA_URL, ''),
    }))
    .pipe(Image),
);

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
  model: Model,
  usage: z.object({
    input_tokens: Count,
    output_tokens: Count,
    cached_input_tokens: Count,
    cache_write_input_tokens: Count,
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
  changes: z.record(
    z.string(),
    z.object({
      move_path: z.string().nullish(),
      content: z.string().nullish(),
      unified_diff: z.string().nullish(),
    }),
  ),
  status: z.string().nullish(),
  stdout: z.string().nullish(),
  stderr: z.string().nullish(),
});
export type Patch = z.infer<typeof Patch>;

/** What Codex shows its own user. Its messages to the model repeat these, among pages of instructions. */
const Completed = z.object({
  type: z.literal('item_completed'),
  thread_id: Id.optional(),
  started_at_ms: z.int().min(0).catch(0),
  item: z.discriminatedUnion('type', [
    Command,
    Patch,
    z.object({ type: z.enum(['UserMessage', 'AgentMessage']), content: Shown }),
    z.object({ type: z.literal('Reasoning'), summary_text: z.array(z.string()) }),
  ]),
});
export type Completed = z.infer<typeof Completed>;

/** What the model asked for. That is often a script, whose commands and patches then follow as completed items. */
const Exchange = z.discriminatedUnion('type', [
  z.object({
    type: z.enum(['function_call', 'custom_tool_call']),
    call_id: Id,
    name: z.string().default(''),
    input: z.string().optional(),
    arguments: z.string().optional(),
  }),
  z.object({ type: z.enum(['custom_tool_call_output', 'function_call_output']), call_id: Id, output: Shown }),
  z.object({ type: z.enum(['web_search_call', 'image_generation_call']) }),
]);

export const CodexRow = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('session_meta'), payload: Meta }),
    z.object({ type: z.literal('turn_context'), payload: z.object({ cwd: z.string() }) }),
    z.object({ type: z.literal('token_usage_record'), payload: Reply }),
    z.object({ type: z.literal('event_msg'), payload: Completed }),
    z.object({ type: z.literal('response_item'), payload: Exchange }),
  ])
  .transform((row) => {
    if (row.type === 'event_msg') return { ...row, entries: entriesOfItem(row.payload.item) };
    return { ...row, entries: row.type === 'response_item' ? entriesOfExchange(row.payload) : [] };
  });

/** The line that the model wrote, which Codex runs as `bash -c <line>` or `bash -lc <line>`. */
export function shellLineOf(argv: string[]): string {
  const [shell = '', flag = '', line] = argv;
  const isShell = argv.length === 3 && /(^|\/)(ba|z|da)?sh$/.test(shell) && /^-l?c$/.test(flag);
  return isShell && line !== undefined ? line : argv.map(shellQuoted).join(' ');
}

function entriesOfItem(item: Completed['item']): Entry[] {
  switch (item.type) {
    case 'UserMessage':
      return [{ kind: 'user', ...item.content }];
    case 'AgentMessage':
      return [{ kind: 'agent', text: item.content.text }];
    case 'Reasoning':
      return [{ kind: 'thinking', text: item.summary_text.join('\n\n') }];
    case 'CommandExecution':
      return finishedCall(
        item,
        'Shell',
        { command: shellLineOf(item.command) },
        item.aggregated_output ?? '',
      );
    case 'FileChange': {
      const files = Object.entries(item.changes).map(([path, one]) => [
        path,
        one.unified_diff ?? one.content ?? '',
      ]);
      const input = { path: Object.keys(item.changes).join(', '), ...Object.fromEntries(files) } as object;
      return finishedCall(item, 'Patch', input, `${item.stdout ?? ''}${item.stderr ?? ''}`);
    }
  }
}

function finishedCall({ id, status }: Command | Patch, tool: string, input: object, text: string): Entry[] {
  return [
    { kind: 'call', id, tool, input },
    { kind: 'result', id, text, failed: status !== 'completed' },
  ];
}

function entriesOfExchange(item: z.infer<typeof Exchange>): Entry[] {
  if (!('call_id' in item)) return [];
  const id = `model ${item.call_id}`;
  if ('output' in item) return [{ kind: 'result', id, ...item.output, failed: false }];
  return [
    {
      kind: 'call',
      id,
      tool: item.name === 'exec' ? 'Script' : item.name,
      input: item.input ?? item.arguments,
    },
  ];
}
