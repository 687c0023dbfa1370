import { z } from 'zod';
import { excerpt } from '../../../shared/documents/problem.ts';
import { Refusal } from '../../../shared/errors.ts';
import { callsOtherHost, partsOf } from '../../gateway/model/other-hosts.ts';
import type { InspectedRequest } from '../../gateway/model/route.ts';
import { pricedAs } from './usage.ts';

type Body = Record<string, unknown>;

export const PATHS = {
  responses: '/responses',
  compact: '/responses/compact',
  countTokens: '/responses/input_tokens',
  chat: '/chat/completions',
};

/** Each makes a cost that the reply's usage does not show. */
const UNCOUNTED_FIELDS = {
  background: 'Background mode',
  prompt: 'A stored prompt, which can bring its own tools,',
  web_search_options: 'Web search',
  audio: 'Audio output',
};

/** The tools that the client runs. The provider charges for each of its own apart, and they can reach the internet. */
const CLIENT_TOOLS = ['function', 'custom', 'namespace', 'tool_search', 'apply_patch', 'local_shell'];

const WithTools = z.object({ tools: z.array(z.unknown()) });
const Tool = z.object({ type: z.string() });
const Size = z.number().min(0).optional().catch(undefined);
const Address = z
  .union([z.string(), z.object({ url: z.string() }).transform(({ url }) => url)])
  .catch('data:');

/** Throws a `Refusal` for a request whose cost could not be counted, or that would reach another host. */
export function inspectRequest(path: string, body: Body): InspectedRequest {
  const model = typeof body.model === 'string' ? pricedAs(body.model, body.service_tier) : undefined;
  if (partsOf(body).some((part) => !Address.parse(part.image_url ?? part.file_url).startsWith('data:')))
    throw callsOtherHost("An image's or a file's URL");
  if (path === PATHS.countTokens) return { model, isFree: true };
  for (const [field, title] of Object.entries(UNCOUNTED_FIELDS)) if (body[field]) refuse(title, field);
  // An item of the input can add tools too.
  for (const holder of [body, body.input].flat()) refuseHostedTools(holder);
  const longest = Size.parse(body.max_output_tokens ?? body.max_completion_tokens ?? body.max_tokens);
  const inspected = {
    model,
    maxOutput: longest && longest * (Size.parse(body.n) ?? 1),
    addsInput: Boolean(body.previous_response_id ?? body.conversation),
  };
  if (path !== PATHS.chat || !body.stream) return inspected;
  // A streamed chat completion has no usage unless it is asked for.
  const options = z.looseObject({}).safeParse(body.stream_options).data;
  return { ...inspected, body: { ...body, stream_options: { ...options, include_usage: true } } };
}

function refuseHostedTools(holder: unknown): void {
  for (const tool of WithTools.safeParse(holder).data?.tools ?? []) {
    const type = Tool.safeParse(tool).data?.type ?? 'function';
    if (!CLIENT_TOOLS.includes(type)) refuse(`The provider's tool "${excerpt(type, 60)}"`, 'that tool');
    refuseHostedTools(tool);
  }
}

function refuse(title: string, part: string): never {
  throw new Refusal(
    400,
    'uncounted_request',
    `${title} has a cost that the gateway cannot count. Send the request without ${part}.`,
  );
}
