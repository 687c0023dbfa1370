import { z } from 'zod';
import { Message } from './conversation.ts';
import { CheckItem } from './evidence.ts';
import { Comment } from './items.ts';

/** What the agent has to address when its claim starts. It goes into the prompt. */
export const Backlog = z.object({
  /** Comments, fails and other requests, whole and oldest first. */
  requests: z.array(Message.omit({ id: true })),
  /** The newest of the item's other comments, oldest first. */
  thread: z.array(
    Comment.pick({ thread: true, author: true, authorKind: true, body: true, createdAt: true }),
  ),
  /** The open ones. */
  pullRequests: z.array(z.object({ repository: z.string(), title: z.string(), body: z.string() })),
  failedChecks: z.array(
    z.object({
      id: z.string(),
      text: z.string(),
      reason: z.string().optional(),
      items: z.array(CheckItem),
      /** How many more of its items fail. */
      moreItems: z.int(),
      logEnd: z.string().optional(),
    }),
  ),
  /** The checks and tests that fail on the base too, which are not for this agent to mend. */
  failingOnBase: z.array(z.string()).optional(),
  conflicts: z.array(z.object({ repository: z.string(), into: z.string(), paths: z.array(z.string()) })),
});
export type Backlog = z.infer<typeof Backlog>;

/** One grant or refusal of a repository to a runner. */
export const AuditEvent = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  item: z.int(),
  claim: z.string(),
  /** The name of the key that asked. */
  key: z.string(),
  repository: z.string(),
  access: z.enum(['read', 'push']),
  /** Who asked for the claim: a member, an automation, or a key that is no member's. */
  kind: z.enum(['member', 'automation', 'key']),
  requestedBy: z.string(),
  /** Absent for a grant. */
  refusal: z.string().optional(),
});
export type AuditEvent = z.infer<typeof AuditEvent>;
