import { randomUUID } from 'node:crypto';
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { listen } from './gateway.ts';

export const OPENAI_KEY = 'sk-proj-dummy-for-tests';

/** Of each reply's 3,500 tokens of input, 3,000 come from the cache and 400 go into it. */
export const OPENAI_TOKENS = { input: 100, output: 20, cacheRead: 3000, cacheWrite: 400 };
/** At the list price of gpt-6.2-sol: (100 + 1.25 × 400) × $2 + 20 × $10 + 3000 × $0.10, for a million. */
export const OPENAI_REPLY_USD = 0.0017;
const CACHE = { cached_tokens: 3000, cache_write_tokens: 400 };

export interface OpenAiRequest {
  path: string;
  headers: IncomingHttpHeaders;
  body: {
    model: string;
    stream?: boolean;
    stream_options?: { include_usage?: boolean };
    service_tier?: string;
    input?: { type?: string; output?: string | { text: string }[] }[];
  };
  /** From 1, counted within this conversation. */
  turn: number;
  /** The text of the last tool call's result. */
  result: string;
}

/** `script` is JavaScript for Codex's `exec` tool, `call` a plain function call, and `failsWith` an error's code inside a stream. */
export type OpenAiReply =
  | { text: string }
  | { script: string }
  | { call: { name: string; namespace?: string; arguments: string } }
  | { status: number; code?: string; message?: string }
  | { failsWith: string; message?: string };

/** Has Codex call these tools of its own, one after another, and shows the model their results. */
export function useTools(...calls: [name: string, input: unknown][]): OpenAiReply {
  return {
    script: calls.map(([name, input]) => `text(await tools.${name}(${JSON.stringify(input)}));`).join('\n'),
  };
}

/** It waits for the command's end, however busy the machine is. */
export function shellCall(cmd: string): [string, unknown] {
  return ['exec_command', { cmd, yield_time_ms: 30_000 }];
}

/** OpenAI's Responses API and Chat Completions on loopback, until the test ends. A list is given turn by turn. */
export async function startOpenAiModel(
  script: OpenAiReply[] | ((request: OpenAiRequest) => OpenAiReply | Promise<OpenAiReply>),
) {
  const requests: OpenAiRequest[] = [];
  const server = createServer((incoming, response) => {
    void (json(incoming) as Promise<OpenAiRequest['body']>).then(async (body) => {
      const results = (body.input ?? []).filter((item) => item.type?.endsWith('_call_output'));
      const result = [results.at(-1)?.output ?? []]
        .flat()
        .map((part) => (typeof part === 'string' ? part : part.text));
      const { url: path = '', headers } = incoming;
      const request = { path, headers, body, turn: results.length + 1, result: result.join('\n') };
      requests.push(request);
      const reply = Array.isArray(script)
        ? (script[request.turn - 1] ?? { text: 'Done.' })
        : await script(request);
      if ('status' in reply)
        sendJson(response, reply.status, {
          error: { message: reply.message ?? 'Scripted failure.', code: reply.code },
        });
      else if ('failsWith' in reply) failInStream(response, reply.failsWith, reply.message);
      else if (path === '/v1/responses') respond(response, body, itemOf(reply));
      else if (path === '/v1/chat/completions' && 'text' in reply) complete(response, body, reply.text);
      else sendJson(response, 404, { error: { message: 'No such route.' } });
    });
  });
  onTestFinished(() => server.closeAllConnections());
  const origin = await listen(server);
  return { origin, url: `${origin}/v1`, requests };
}

function itemOf(reply: Exclude<OpenAiReply, { status: number } | { failsWith: string }>) {
  const id = randomUUID();
  if ('script' in reply) return { type: 'custom_tool_call', name: 'exec', call_id: id, input: reply.script };
  if ('call' in reply) return { type: 'function_call', call_id: id, ...reply.call };
  const content = [{ type: 'output_text', text: reply.text }];
  return { type: 'message', id: `msg_${id}`, role: 'assistant', content };
}

function respond(
  response: ServerResponse,
  { model, stream, service_tier }: OpenAiRequest['body'],
  item: object,
) {
  const usage = { input_tokens: 3500, input_tokens_details: CACHE, output_tokens: 20, total_tokens: 3520 };
  const begun = { id: `resp_${randomUUID()}`, object: 'response', model, service_tier };
  const whole = { ...begun, status: 'completed', output: [item], usage };
  if (!stream) return sendJson(response, 200, whole);
  const events = [
    { type: 'response.created', response: { ...begun, status: 'in_progress', usage: null } },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: whole },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}

function failInStream(response: ServerResponse, code: string, message = 'Busy.') {
  const send = (type: string, fields: object) =>
    `event: ${type}\ndata: ${JSON.stringify({ type, response: { id: 'resp_failed', usage: null, ...fields } })}\n\n`;
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  // The pause lets the start of the reply reach the client by itself.
  response.write(send('response.created', { error: null }));
  setTimeout(() => response.end(send('response.failed', { error: { code, message } })), 100);
}

function complete(response: ServerResponse, body: OpenAiRequest['body'], content: string) {
  const { model } = body;
  const usage = { prompt_tokens: 3500, prompt_tokens_details: CACHE, completion_tokens: 20 };
  if (!body.stream) return sendJson(response, 200, { model, choices: [{ message: { content } }], usage });
  const chunks = [
    { model, choices: [{ delta: { content } }], usage: null },
    ...(body.stream_options?.include_usage ? [{ model, choices: [], usage }] : []),
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join('')}data: [DONE]\n\n`);
}

function sendJson(response: ServerResponse, status: number, body: object) {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
