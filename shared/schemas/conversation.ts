/** What members and a build's agent say to each other. */
import { z } from 'zod';

/** What an agent asked with `outerlayer ask`. It is a comment too, and has that comment's id. */
export const Question = z.object({
  id: z.string(),
  text: z.string(),
  claim: z.string(),
  askedAt: z.iso.datetime(),
});
export type Question = z.infer<typeof Question>;

export const Answer = z.object({
  /** The id of the message that carries it to an agent. */
  message: z.string(),
  author: z.string(),
  text: z.string(),
  at: z.iso.datetime(),
});
export type Answer = z.infer<typeof Answer>;

/** A file that a member gave the agent. */
export const Attachment = z.object({
  id: z.string(),
  /** Unique in its item, and safe as a file's name. */
  name: z.string(),
  mediaType: z.string(),
  bytes: z.int(),
  author: z.string(),
  /** Absent for one of the item itself. */
  comment: z.string().optional(),
});
export type Attachment = z.infer<typeof Attachment>;

/** Whether an agent has a comment that asked for one, will get it, or gets it only once someone asks for a build. */
export const Delivery = z.discriminatedUnion('state', [
  z.object({ state: z.literal('delivered'), claim: z.string() }),
  z.object({ state: z.literal('pending') }),
  z.object({ state: z.literal('held'), reason: z.string() }),
]);
export type Delivery = z.infer<typeof Delivery>;

/** A request for the agent. A `note` is a comment that asked no agent, and that a request may refer to. */
export const Message = z.object({
  id: z.string(),
  kind: z.enum(['comment', 'fail', 'member', 'outside', 'note']),
  author: z.string(),
  text: z.string(),
});
export type Message = z.infer<typeof Message>;

/** What members have sent since the running agent last read. */
export const Inbox = z.object({
  messages: z.array(Message),
  /** All those of the item. */
  attachments: z.array(Attachment),
});
export type Inbox = z.infer<typeof Inbox>;
