import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

export interface ModelRequest {
  /** The text of every user message, without tool results. */
  prompt: string;
  system: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** From 1, counted within this conversation, so that several can run at once. */
  turn: number;
  /** The results of the previous turn's tool calls. */
  results: { text: string; isError: boolean }[];
  headers: IncomingHttpHeaders;
  body: RequestBody;
}

export interface ToolCall {
  name: string;
  input: object;
}

type Message = { text?: string; calls?: ToolCall[]; usage?: object };
export type ModelReply = Message | { status: number; error?: object; headers?: object };
/** To delay a reply, return a promise. */
export type ModelScript = (request: ModelRequest) => ModelReply | Promise<ModelReply>;

export interface ScriptedModel {
  url: string;
  port: number;
  requests: ModelRequest[];
  close(): Promise<void>;
}

type Content = string | { type: string; text?: string; content?: Content; is_error?: boolean }[];

interface RequestBody {
  model: string;
  system?: Content;
  tools?: { name: string; input_schema?: object }[];
  messages: { role: string; content: Content }[];
}

/** What each reply uses, unless its script says otherwise. */
export const USAGE = {
  input_tokens: 100,
  output_tokens: 20,
  cache_read_input_tokens: 3000,
  cache_creation_input_tokens: 400,
};

/** A shell line with which a build's command asks the model once. */
export const ASK_MODEL = `curl -sf -o /dev/null "$ANTHROPIC_BASE_URL/v1/messages" -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' \\
  -d '{"model":"claude-sonnet-5","stream":true,"messages":[{"role":"user","content":"Which version?"}]}'`;

const ERRORS: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

/** A Messages API on loopback. It answers as the model that was asked for. */
export async function startModel(script: ModelScript): Promise<ScriptedModel> {
  const requests: ModelRequest[] = [];
  const server = createServer((incoming, response) => {
    if (incoming.url?.split('?')[0] !== '/v1/messages') return refuse(response, 404, 'No such route.');
    json(incoming)
      .then(async (body) => {
        const request = describe(body as RequestBody, incoming.headers);
        requests.push(request);
        const reply = await script(request);
        if ('status' in reply) refuse(response, reply.status, 'Scripted failure.', reply);
        else stream(response, request.body.model, reply);
      })
      // Claude Code does not retry a 400, so a broken script shows at once.
      .catch((error: unknown) => refuse(response, 400, String(error)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const close = async () => {
    server.close().closeAllConnections();
    await once(server, 'close');
  };
  return { url: `http://127.0.0.1:${port}`, port, requests, close };
}

/** Gives these replies one turn after another, and then ends the conversation. */
export function inTurns(...replies: ModelReply[]): ModelScript {
  return ({ turn }) => replies[turn - 1] ?? { text: 'Done.' };
}

export function call(name: string, input: object): { calls: ToolCall[] } {
  return { calls: [{ name, input }] };
}

function describe(body: RequestBody, headers: IncomingHttpHeaders): ModelRequest {
  const { messages } = body;
  const latest = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  return {
    prompt: messages.flatMap(({ role, content }) => (role === 'user' ? textOf(content) : [])).join('\n'),
    system: textOf(body.system),
    tools: body.tools?.map(({ name }) => name) ?? [],
    turn: messages.filter(({ role }) => role === 'assistant').length + 1,
    results: latest
      .flatMap(({ content }) => (typeof content === 'string' ? [] : content))
      .filter(({ type }) => type === 'tool_result')
      .map((block) => ({ text: textOf(block.content), isError: block.is_error === true })),
    headers,
    body,
  };
}

function textOf(content: Content = ''): string {
  return typeof content === 'string' ? content : content.flatMap(({ text }) => text ?? []).join('\n');
}

function refuse(
  response: ServerResponse,
  status: number,
  message: string,
  own: { error?: object; headers?: object } = {},
): void {
  const error = own.error ?? { type: ERRORS[status] ?? 'api_error', message };
  response.writeHead(status, { 'content-type': 'application/json', ...own.headers });
  response.end(JSON.stringify({ type: 'error', error }));
}

function stream(response: ServerResponse, model: string, { text, calls = [], usage: own }: Message): void {
  const send = (type: string, data: object = {}) =>
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  const usage = { ...USAGE, ...own };
  const blocks = [
    ...(text === undefined
      ? []
      : [{ start: { type: 'text', text: '' }, delta: { type: 'text_delta', text } }]),
    ...calls.map(({ name, input }) => ({
      start: { type: 'tool_use', id: newId('toolu'), name, input: {} },
      delta: { type: 'input_json_delta', partial_json: JSON.stringify(input) },
    })),
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  const message = { id: newId('msg'), type: 'message', role: 'assistant', model, content: [] };
  // What the provider does on its side is known only at the end.
  const atStart = { ...usage, output_tokens: 1, iterations: undefined, server_tool_use: undefined };
  send('message_start', { message: { ...message, stop_reason: null, usage: atStart } });
  for (const [index, { start, delta }] of blocks.entries()) {
    send('content_block_start', { index, content_block: start });
    send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  }
  send('message_delta', { delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' }, usage });
  send('message_stop');
  response.end();
}

function newId(prefix: string): string {
  return `${prefix}_${randomUUID().replaceAll('-', '')}`;
}
