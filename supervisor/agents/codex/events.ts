import { z } from 'zod';
import { simpleCommands } from '../../../shared/commands/simple-commands.ts';
import { parseJson } from '../../../shared/text.ts';
import { shellLineOf } from '../../../shared/transcripts/codex.ts';
import { brief } from '../event-lines.ts';

const Item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('agent_message'), text: z.string() }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({
    type: z.literal('command_execution'),
    command: z.string(),
    aggregated_output: z.string(),
    status: z.string(),
  }),
  z.object({
    type: z.literal('file_change'),
    changes: z.array(z.object({ path: z.string(), kind: z.string() })),
    status: z.string(),
  }),
  z.object({ type: z.literal('mcp_tool_call'), tool: z.string(), arguments: z.unknown() }),
  z.object({ type: z.literal('collab_tool_call'), tool: z.string() }),
]);
export type Item = z.infer<typeof Item>;

const Event = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['item.started', 'item.completed']), item: Item }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal('turn.failed'), error: z.object({ message: z.string() }) }),
  z.object({ type: z.literal('turn.completed') }),
]);
export type Event = z.infer<typeof Event>;

/** A line of `codex exec --json`. Text that is not JSON comes back as it is, and an unknown event as undefined. */
export function readEvent(line: string): Event | string | undefined {
  const json = parseJson(line);
  return json === undefined ? line || undefined : Event.safeParse(json).data;
}

/** What a person would want to read of an event. */
export function linesOf(event: Event): string[] {
  switch (event.type) {
    case 'turn.completed':
      return ['Codex finished.'];
    case 'turn.failed':
      return ['Codex failed.'];
    case 'error':
      return [brief(event.message)];
    case 'item.started':
      return linesAtStart(event.item);
    case 'item.completed':
      return linesAtEnd(event.item);
  }
}

function linesAtStart(item: Item): string[] {
  if (item.type === 'command_execution') return [`> Shell ${brief(unquoted(item.command))}`];
  if (item.type === 'mcp_tool_call') return [`> ${item.tool} ${brief(item.arguments ?? {})}`];
  return item.type === 'collab_tool_call' ? [`> ${item.tool}`] : [];
}

function linesAtEnd(item: Item): string[] {
  if (item.type === 'agent_message') return [item.text];
  // The warning about a flag of ours is of no use to the reader.
  if (item.type === 'error') return item.message.startsWith('`--dangerously') ? [] : [brief(item.message)];
  if (item.type === 'command_execution' && item.status !== 'completed')
    return [`  failed: ${brief(item.aggregated_output)}`];
  if (item.type !== 'file_change') return [];
  const lines = item.changes.map(({ kind, path }) => `> Patch ${kind} ${brief(path)}`);
  return item.status === 'completed' ? lines : [...lines, '  failed'];
}

/** An event gives a command as the quoted words of `bash -c <line>`. */
function unquoted(command: string): string {
  const words = simpleCommands(command).at(-1)?.words;
  return words ? shellLineOf(words.map(({ value }) => value)) : command;
}
