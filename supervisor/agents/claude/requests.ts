import { z } from 'zod';
import { callsOtherHost, partsOf } from '../../gateway/model/other-hosts.ts';
import type { InspectedRequest } from '../../gateway/model/route.ts';

const Request = z.object({
  model: z.string().optional().catch(undefined),
  speed: z.unknown().optional(),
  max_tokens: z.number().min(0).optional().catch(undefined),
  tools: z.array(z.object({ type: z.string().catch('') }).catch({ type: '' })).catch([]),
  mcp_servers: z.array(z.unknown()).catch([]),
});

/** The provider runs these itself, and gives the model their results. */
const SERVER_TOOL = /^(web_search|code_execution|advisor)_/;

/** Reads a request of the Messages API. Throws a `Refusal` for one that would reach another host. */
export function inspectRequest(body: Record<string, unknown>): InspectedRequest {
  const { model, speed, max_tokens: maxOutput, tools, mcp_servers: servers } = Request.parse(body);
  if (servers.length > 0) throw callsOtherHost('A remote MCP server');
  if (tools.some(({ type }) => type.startsWith('web_fetch'))) throw callsOtherHost('The tool web_fetch');
  if (partsOf(body).some(({ type }) => type === 'url'))
    throw callsOtherHost("An image's or a document's URL");
  return {
    model: model !== undefined && speed === 'fast' ? `${model} (fast)` : model,
    maxOutput,
    addsInput: tools.some(({ type }) => SERVER_TOOL.test(type)),
  };
}
