import { z } from 'zod';
import { RepositoryName } from '../schemas/accounts.ts';
import { PullRequest } from '../schemas/items.ts';
import { Body, Title } from '../schemas/item-order.ts';
import { ItemParams } from './item-routes.ts';
import type { Route } from './route.ts';

export const pullRequestRoutes = {
  'POST /v1/items/:item/pull-requests': {
    summary: 'Link a pull request: by its number on a forge, or by its branch on plain git',
    permission: 'pulls.write',
    params: ItemParams,
    body: z
      .strictObject({
        repository: RepositoryName,
        number: z.int32().positive().optional(),
        branch: z.string().min(1).max(1000).optional(),
        /** On plain git, the branch that it is to be merged into, if that is not the default one. */
        base: z.string().min(1).max(1000).optional(),
      })
      .refine(
        ({ number, branch }) => (number === undefined) !== (branch === undefined),
        'expected either a number or a branch',
      ),
    reply: PullRequest,
  },
  'GET /v1/pull-requests': {
    summary: 'Find the item of a pull request, by its number or its head',
    permission: 'items.read',
    query: z
      .strictObject({
        /** Without it, the pull request must be the only one of its number in the factory. */
        repository: RepositoryName.optional(),
        number: z.coerce.number<number>().pipe(z.int32().min(1)).optional(),
        /** A head commit, or the branch of an open pull request. */
        head: z.string().min(1).max(1000).optional(),
      })
      .refine(
        ({ number, head }) => (number === undefined) !== (head === undefined),
        'expected either number or head',
      ),
    reply: z.object({ item: z.int().optional() }),
  },
  'GET /v1/items/:item/pull-requests': {
    summary: 'List the pull requests, each with its description and its evidence comment',
    permission: 'items.read',
    params: ItemParams,
    reply: z.object({
      pullRequests: z.array(PullRequest.extend({ body: z.string(), comment: z.string().optional() })),
    }),
  },
  'PUT /v1/items/:item/pull-request': {
    summary: "Open the pull request from the live claim's branch, or edit the open one",
    permission: 'pulls.write',
    params: ItemParams,
    body: z.strictObject({
      repository: RepositoryName.optional(),
      title: Title.optional(),
      body: Body.optional(),
    }),
    reply: PullRequest,
  },
} satisfies Record<string, Route>;
