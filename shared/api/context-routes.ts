import { z } from 'zod';
import type { Route } from './route.ts';
import { ClaimParams } from './runner-routes.ts';

export const GovernedContext = z.object({
  repository: z.string(),
  commit: z.string(),
  /** `AGENTS.md` and `skills/<name>/…`, with their content in base64. */
  files: z.array(z.object({ path: z.string(), executable: z.boolean(), content: z.string() })),
});
export type GovernedContext = z.infer<typeof GovernedContext>;

export const contextRoutes = {
  'GET /v1/claims/:claim/context': {
    summary: "Read the governing repository's instructions and skills, at the claim's governing commit",
    permission: 'claims.run',
    params: ClaimParams,
    reply: GovernedContext,
  },
} satisfies Record<string, Route>;
