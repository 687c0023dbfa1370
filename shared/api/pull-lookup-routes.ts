import { z } from 'zod';
import { RepositoryName } from '../schemas/accounts.ts';
import type { Route } from './route.ts';

export const pullLookupRoutes = {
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
} satisfies Record<string, Route>;
