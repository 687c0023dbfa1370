import { z } from 'zod';
import { parseJson } from '../../../shared/text.ts';
import { ClaudeRow } from '../../../shared/transcripts/claude.ts';
import type { Entry } from '../../../shared/transcripts/entries.ts';
import { brief } from '../event-lines.ts';

const Event = z.union([
  z.object({
    type: z.literal('result'),
    subtype: z.string(),
    is_error: z.boolean(),
    result: z.string().optional(),
    num_turns: z.number().optional(),
    errors: z.array(z.string()).catch([]),
  }),
  z.object({ subtype: z.literal('init'), model: z.string(), claude_code_version: z.string() }),
  z.object({ subtype: z.literal('api_retry'), attempt: z.number(), error_status: z.number().nullish() }),
  ClaudeRow,
]);

/** Says what a person would want to read of Claude Code's `stream-json` output. */
export class Narrator {
  /** Claude Code's own account of why its run failed. */
  failure: string | undefined;

  narrate(line: string): string {
    const json = parseJson(line);
    if (json === undefined) return line && `${line}\n`;
    const event = Event.safeParse(json).data;
    if (!event) return '';
    if ('entries' in event) return event.entries.map(lineOf).join('');
    if ('model' in event) return `Claude Code ${event.claude_code_version}, with ${event.model}\n`;
    if ('attempt' in event)
      return `The model failed (${event.error_status ?? 'no answer'}). Retry ${event.attempt} follows.\n`;
    this.failure = event.is_error ? (event.result ?? event.errors[0] ?? event.subtype) : undefined;
    if (event.is_error) return 'Claude Code failed.\n';
    return event.num_turns === 0 ? '' : 'Claude Code finished.\n';
  }
}

function lineOf(entry: Entry): string {
  if (entry.kind === 'agent') return `${entry.text}\n`;
  if (entry.kind === 'result' && entry.failed) return `  failed: ${brief(entry.text)}\n`;
  if (entry.kind !== 'call') return '';
  const input = Object(entry.input) as Record<string, unknown>;
  return `> ${entry.tool} ${brief(input.command ?? input.file_path ?? input.pattern ?? input.description ?? input)}\n`;
}
