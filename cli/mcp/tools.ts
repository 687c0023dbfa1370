/** What an editor's agent can do. None of it merges or accepts, or lets an item merge by itself. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { allPages } from '../../shared/client/all-pages.ts';
import type { Client } from '../../shared/client/client.ts';
import { readCriteria } from '../../shared/documents/criteria/read-criteria.ts';
import { Failure } from '../../shared/errors.ts';
import { Criteria, type Criterion } from '../../shared/schemas/evidence.ts';
import { After, Body, Priority, Title } from '../../shared/schemas/item-order.ts';
import type { Item } from '../../shared/schemas/items.ts';
import { ListFilter } from '../../shared/schemas/work-list.ts';
import { itemResult, listResult } from './results.ts';

const POLL_MS = 1000;
const item = z.int32().positive().describe("The item's number");

const TEXT = {
  title: Title,
  body: Body.optional().describe(
    'What to build and why, in Markdown. The builder sees nothing of your conversation.',
  ),
  criteria: z
    .array(z.string())
    .optional()
    .describe('What must hold once it is done, one testable sentence each'),
  priority: Priority.optional(),
  after: After.optional().describe('Items that must be merged before this one is built'),
};

export function addTools(server: McpServer, api: Client): void {
  const read = (number: number): Promise<Item> =>
    api.call('GET /v1/items/:item', { params: { item: number } });
  const show = async (number: number): Promise<CallToolResult> => itemResult(api, await read(number));
  const reads = { annotations: { readOnlyHint: true } };
  const adds = { annotations: { destructiveHint: false } };

  server.registerTool(
    'list_repositories',
    { description: 'List the repositories that items can be made in.', ...reads },
    async () => {
      const linked = await allPages((query) => api.call('GET /v1/repositories', { query }));
      return { content: [{ type: 'text', text: JSON.stringify(linked.map(({ name }) => name)) }] };
    },
  );

  server.registerTool(
    'create_item',
    {
      description:
        'Make a work item. It is built from what is pushed to the repository, and not from your working tree.',
      inputSchema: z.strictObject({
        repository: z.string().describe('As owner/repo'),
        ...TEXT,
        build: z.boolean().default(false).describe('Also ask for the build'),
      }),
      ...adds,
    },
    async (order) =>
      itemResult(api, await api.call('POST /v1/items', { body: { ...order, criteria: criteriaOf(order) } })),
  );

  server.registerTool(
    'edit_item',
    {
      description: 'Correct an item. What you leave out stays.',
      inputSchema: z.strictObject({
        item,
        ...TEXT,
        title: Title.optional(),
        criteria: Criteria.optional().describe('All of them, as show_item gives them, with your corrections'),
      }),
    },
    async ({ item: number, ...body }) => {
      return itemResult(api, await api.call('PATCH /v1/items/:item', { params: { item: number }, body }));
    },
  );

  server.registerTool(
    'list_items',
    {
      description: 'List the items, newest first, each with its state and the cause of a failure.',
      inputSchema: z.strictObject({
        state: ListFilter.optional(),
        search: z.string().optional(),
        after: z.string().optional().describe('The `next` of the page before'),
      }),
      ...reads,
    },
    async (query) => listResult(await api.call('GET /v1/items', { query })),
  );

  server.registerTool(
    'show_item',
    {
      description: 'Read an item: its verdict, its checks, its open question and its newest comments.',
      inputSchema: { item },
      ...reads,
    },
    (params) => show(params.item),
  );

  server.registerTool(
    'build_item',
    { description: 'Ask for a build of an item.', inputSchema: { item }, ...adds },
    async (params) => {
      await api.call('POST /v1/items/:item/builds', { params });
      return show(params.item);
    },
  );

  server.registerTool(
    'wait_for_item',
    {
      description:
        'Wait until no work on an item is under way, or its agent asks a question, and then read it. Call it again while `isUnderWay` is true.',
      inputSchema: { item, seconds: z.int().min(1).max(3600).default(50).describe('The longest wait') },
      ...reads,
    },
    async ({ seconds, ...params }, { signal }) => {
      const deadline = Date.now() + seconds * 1000;
      for (let seen = ''; Date.now() < deadline; await sleep(POLL_MS, undefined, { signal })) {
        const { version } = await api.call('GET /v1/items/:item/version', { params });
        if (version === seen) continue;
        seen = version;
        const result = await show(params.item);
        if (!result.structuredContent?.isUnderWay) return result;
      }
      return show(params.item);
    },
  );

  server.registerTool(
    'comment',
    {
      description:
        "Comment on an item. Its agent acts on that, at once if it is running. A comment also answers the agent's open question.",
      inputSchema: z.strictObject({
        item,
        body: Body.trim().min(1),
        amend: z.boolean().default(true).describe('False asks no agent'),
      }),
      ...adds,
    },
    async ({ item: number, ...body }) => {
      const { id, warning } = await api.call('POST /v1/items/:item/comments', {
        params: { item: number },
        body,
      });
      return { content: [{ type: 'text', text: JSON.stringify({ item: number, comment: id, warning }) }] };
    },
  );

  server.registerTool(
    'cancel_item',
    { description: "Cancel an item's claims. What its agent has made is kept.", inputSchema: { item } },
    async (params) => {
      await api.call('POST /v1/items/:item/cancel', { params });
      return show(params.item);
    },
  );
}

function criteriaOf({ criteria }: { criteria?: string[] | undefined }): Criterion[] | undefined {
  if (!criteria) return undefined;
  const read = readCriteria(criteria.map((text) => `- ${text.replace(/\s+/g, ' ')}`).join('\n'), 'form');
  if ('value' in read) return read.value;
  throw new Failure(read.problems.map(({ line, message }) => `Criterion ${line}: ${message}.`).join(' '));
}
