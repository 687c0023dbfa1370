import { z } from 'zod';
import { TraceId } from '../../../shared/schemas/sessions.ts';
import { parseJson } from '../../../shared/text.ts';
import { Id } from '../../../shared/transcripts/entries.ts';
import type { Event, Item } from './events.ts';

const RequestId = z.union([Id, z.number()]);
const Problem = z
  .object({ message: z.string(), additionalDetails: z.string().nullish() })
  .transform(({ message, additionalDetails: details }) => (details ? `${message} (${details})` : message));

const Notification = z.discriminatedUnion('method', [
  z.object({
    method: z.literal(['turn/started', 'turn/completed']),
    params: z.object({
      threadId: Id,
      turn: z.object({ id: Id, status: z.string(), error: Problem.nullish().catch(undefined) }),
    }),
  }),
  z.object({
    method: z.literal(['item/started', 'item/completed']),
    params: z.object({ threadId: Id, item: z.looseObject({ type: z.string(), clientId: Id.nullish() }) }),
  }),
  z.object({ method: z.literal('error'), params: z.object({ threadId: Id, error: Problem }) }),
  z.object({
    method: z.literal('warning'),
    params: z.object({ threadId: Id.nullish(), message: z.string() }),
  }),
  z.object({
    method: z.literal(['configWarning', 'deprecationNotice']),
    params: z.object({ threadId: Id.nullish(), summary: z.string() }),
  }),
]);
export type Notification = z.infer<typeof Notification>;

const Message = z.union([
  z.object({ id: RequestId, method: z.string() }).transform(({ id }) => ({ request: id })),
  z.object({ id: RequestId, error: Problem }),
  z.object({ id: RequestId, result: z.object({ thread: z.object({ id: TraceId }).optional() }).catch({}) }),
  Notification,
]);
export type Message = z.infer<typeof Message>;

/** The items that the log shows, in the form in which `codex exec` prints them. */
const ShownItem = z.union([
  z
    .object({ type: z.literal('agentMessage'), text: z.string() })
    .transform(({ text }): Item => ({ type: 'agent_message', text })),
  z
    .object({
      type: z.literal('commandExecution'),
      command: z.string(),
      aggregatedOutput: z.string().nullish(),
      status: z.string(),
    })
    .transform((item): Item => ({
      ...item,
      type: 'command_execution',
      aggregated_output: item.aggregatedOutput ?? '',
    })),
  z
    .object({
      type: z.literal('fileChange'),
      changes: z.array(
        z.object({ path: z.string(), kind: z.object({ type: z.string() }).transform(({ type }) => type) }),
      ),
      status: z.string(),
    })
    .transform((item): Item => ({ ...item, type: 'file_change' })),
  z
    .object({ type: z.literal('mcpToolCall'), tool: z.string(), arguments: z.unknown() })
    .transform((item): Item => ({ ...item, type: 'mcp_tool_call' })),
  z.object({ type: z.literal('collabAgentToolCall'), tool: z.string() }).transform(({ tool }): Item => ({
    type: 'collab_tool_call',
    tool: tool.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
  })),
]);

/** A line of `codex app-server`. Text that is not JSON comes back as it is, and an unknown message as undefined. */
export function readMessage(line: string): Message | string | undefined {
  const json = parseJson(line);
  return json === undefined ? line || undefined : Message.safeParse(json).data;
}

/** What `codex exec` would print for a notification from within a turn. */
export function eventOf({ method, params }: Notification): Event | undefined {
  if ('turn' in params) return undefined;
  if ('error' in params) return { type: 'error', message: params.error };
  if ('item' in params) {
    const item = ShownItem.safeParse(params.item).data;
    return item && { type: method === 'item/started' ? 'item.started' : 'item.completed', item };
  }
  const message = 'message' in params ? params.message : params.summary;
  return { type: 'item.completed', item: { type: 'error', message } };
}
