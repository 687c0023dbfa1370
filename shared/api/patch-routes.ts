import { z } from 'zod';
import { MAX_CHECKPOINT_BYTES, MAX_PATCH_BYTES } from '../limits.ts';
import { Name, RepositoryName } from '../schemas/accounts.ts';
import { Commit } from '../schemas/claims.ts';
import { ItemParams } from './item-routes.ts';
import { BYTES, Done, type Route } from './route.ts';
import { ClaimParams } from './runner-routes.ts';

/** Without a repository, the item's own is meant. */
const Which = z.object({ repository: RepositoryName.optional() });
const Count = z.coerce.number<number>().pipe(z.int32().min(0)).default(0);
const OF_ITEM = { permission: 'items.read', params: ItemParams.extend({ claim: Name }) } as const;

export const patchRoutes = {
  'PUT /v1/claims/:claim/checkpoint': {
    summary: "Store a git pack of the build's unpushed work in a repository. Without a commit, there is none",
    permission: 'claims.run',
    afterEnd: true,
    params: ClaimParams,
    query: Which.extend({
      /** By the host's clock. A checkpoint that is no newer than the stored one is ignored. */
      savedAt: z.iso.datetime(),
      commit: Commit.optional(),
      from: Commit.optional(),
      /** The commit of the stored checkpoint, if the pack only adds to that. */
      after: Commit.optional(),
      commits: Count,
      files: Count,
      leftOut: Count,
    }),
    body: BYTES,
    maxBytes: MAX_CHECKPOINT_BYTES,
    reply: Done,
  },
  'PUT /v1/claims/:claim/kept-folder': {
    summary: 'Say where the host keeps the checkouts that no checkpoint could hold',
    permission: 'claims.run',
    afterEnd: true,
    params: ClaimParams,
    body: z.strictObject({ path: z.string().min(1).max(4096) }),
    reply: Done,
  },
  'PUT /v1/claims/:claim/patch': {
    summary: 'Store unpushed work as a patch, for a build that was started before an upgrade',
    permission: 'claims.run',
    params: ClaimParams,
    query: Which.extend({ leftOut: Count }),
    body: BYTES,
    maxBytes: MAX_PATCH_BYTES,
    reply: Done,
  },
  'GET /v1/items/:item/branch': {
    summary: 'Read where the item is built in a repository, for a clone',
    permission: 'items.write',
    readOnlyMembers: true,
    params: ItemParams,
    query: Which,
    reply: z.object({
      repository: z.string(),
      url: z.string(),
      branch: z.string(),
      defaultBranch: z.string(),
      isPushed: z.boolean(),
    }),
  },
  'GET /v1/items/:item/claims/:claim/patch': {
    summary: 'Download what a claim left unpushed in a repository, for `git apply`',
    ...OF_ITEM,
    query: Which,
    reply: BYTES,
  },
  'GET /v1/items/:item/claims/:claim/checkpoint': {
    summary: 'Download a checkpoint as one git pack, for a clone that has the default branch',
    ...OF_ITEM,
    query: Which.extend({
      /** The checkpoint's commit. The request is refused if a newer one has replaced it. */
      commit: Commit,
    }),
    reply: BYTES,
  },
  'POST /v1/items/:item/claims/:claim/patch/settle': {
    summary: 'Say that a person has dealt with this work, so that no agent starts from it',
    ...OF_ITEM,
    permission: 'items.write',
    body: Which.extend({
      /** The commit of the checkpoint that they had. A newer one stays. */
      commit: Commit.optional(),
    }),
    reply: Done,
  },
} satisfies Record<string, Route>;
