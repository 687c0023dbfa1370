import { z } from 'zod';
import { ChangedPart } from '../schemas/evidence.ts';
import { Done, type Route } from './route.ts';
import { ClaimParams } from './runner-routes.ts';

export const setupSecretsRoutes = {
  'GET /v1/claims/:claim/accepted-changes': {
    summary:
      "Read the fingerprints of the changes to the item's checks and set-up that a member has accepted",
    permission: 'claims.run',
    params: ClaimParams,
    reply: z.object({ fingerprints: z.array(z.string()) }),
  },
  'POST /v1/claims/:claim/changes-to-accept': {
    summary: 'Report the changes for which a set-up that failed got no `setupSecrets`',
    permission: 'claims.run',
    params: ClaimParams,
    body: z.strictObject({ changes: z.array(ChangedPart).max(1000) }),
    reply: Done,
  },
} satisfies Record<string, Route>;
