import { z } from 'zod';
import { Count, Id, Image, Model, textAndImages, thoseThatFit, type Entry } from './entries.ts';

/** Claude Code files its own notices, such as an API error, as replies of this model. */
export const NO_MODEL = '<synthetic>';

const ImageBlock = z.object({
  type: z.literal('image'),
  source: z.object({ media_type: Image.shape.mediaType, data: Image.shape.data }),
});
const imageOf = ({ source }: z.infer<typeof ImageBlock>): Image => ({
  mediaType: source.media_type,
  data: source.data,
});
const Shown = textAndImages(ImageBlock.transform(imageOf));

const Block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  ImageBlock,
  z.object({ type: z.literal('thinking'), thinking: z.string() }),
  z.object({ type: z.literal('tool_use'), id: Id, name: z.string(), input: z.unknown() }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: Id,
    is_error: z.boolean().optional(),
    content: Shown.catch({ text: '' }),
  }),
]);
const Content = z.union([
  z.string().transform((text) => [{ type: 'text' as const, text }]),
  thoseThatFit(Block),
]);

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
  iterations: thoseThatFit(Counts.extend({ type: z.string(), model: Model.nullish() })).nullish(),
  server_tool_use: z.record(Model, Count).nullish(),
});
export type Usage = z.infer<typeof Usage>;

const MessageRow = z.object({
  type: z.enum(['user', 'assistant']),
  /** Marks what Claude Code itself told the model. */
  isMeta: z.boolean().optional(),
  origin: z.object({ kind: z.string() }).optional().catch(undefined),
  timestamp: z.string().optional(),
  message: z.object({ id: Id.optional(), model: Model.optional(), usage: Usage.nullish(), content: Content }),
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
export type MessageRow = z.infer<typeof MessageRow> & { entries: Entry[] };

const CompactionRow = z.object({ type: z.literal('system'), subtype: z.literal('compact_boundary') });

/** A message that came during a turn. Claude Code's notices of background tasks have another mode. */
const QueuedRow = z.object({
  type: z.literal('attachment'),
  attachment: z.object({
    type: z.literal('queued_command'),
    commandMode: z.literal('prompt'),
    isMeta: z.boolean().optional(),
    prompt: Shown,
  }),
});

/** A row of Claude Code's transcript. It prints its messages in the same form. */
export const ClaudeRow = z
  .discriminatedUnion('type', [MessageRow, CompactionRow, QueuedRow])
  .transform((row) => ({ ...row, entries: entriesOf(row) }));

function entriesOf(row: z.infer<typeof MessageRow | typeof CompactionRow | typeof QueuedRow>): Entry[] {
  if (row.type === 'system') return [];
  if (row.type === 'attachment') {
    const { isMeta, prompt } = row.attachment;
    return [isMeta ? { kind: 'context', text: prompt.text } : { kind: 'user', ...prompt }];
  }
  const entries = entriesOfBlocks(row);
  const images = row.message.content.flatMap((block) => (block.type === 'image' ? imageOf(block) : []));
  if (images.length === 0 || row.type !== 'user' || row.isMeta) return entries;
  const said = entries.findLast((entry) => entry.kind === 'user');
  if (!said) return [...entries, { kind: 'user', text: '', images }];
  return entries.map((entry) => (entry === said ? { ...said, images } : entry));
}

function entriesOfBlocks({ type, isMeta, origin, message }: z.infer<typeof MessageRow>): Entry[] {
  const isContext = isMeta === true || origin?.kind === 'task-notification';
  return message.content.flatMap((block): Entry | [] => {
    switch (block.type) {
      case 'image':
        return [];
      case 'text':
        return { kind: isContext ? 'context' : type === 'user' ? 'user' : 'agent', text: block.text };
      case 'thinking':
        return { kind: 'thinking', text: block.thinking };
      case 'tool_use':
        return { kind: 'call', id: block.id, tool: block.name, input: block.input };
      case 'tool_result':
        return {
          kind: 'result',
          id: block.tool_use_id,
          ...block.content,
          failed: block.is_error === true,
        };
    }
  });
}
