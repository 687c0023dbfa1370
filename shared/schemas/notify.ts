import { z } from 'zod';

/** Most specific first. One change can be several of these, as when an item fails and so needs a person. */
export const NotifyEvent = z.enum(['passed', 'failed', 'question', 'needs-person', 'runner-offline']);
export type NotifyEvent = z.infer<typeof NotifyEvent>;

// The URL is a secret. A message about a setting quotes the value, unless it comes from a custom check, as these do.
const Url = z.custom<string>(
  (value) => typeof value === 'string' && /^https?:\/\/\S+$/i.test(value) && URL.canParse(value),
  'expected a URL that starts with https:// or http://',
);
const NoText = z.custom<unknown>(
  (value) => typeof value !== 'string',
  'expected a list of entries, such as [{ "url": "https://…" }]',
);

const Receiver = z.strictObject({
  url: Url,
  /** Without it, messages are not signed. */
  secretFile: z.string().min(1).optional(),
  events: z.array(NotifyEvent).min(1).default(NotifyEvent.options),
  /** A factory's slug. Without it, the receiver hears of every factory. */
  factory: z.string().min(1).optional(),
  /** Stands for the receiver in logs and metrics. */
  name: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'expected 1 to 64 letters, digits, ".", "_" or "-"')
    .optional(),
});

export const NotifySettings = NoText.pipe(z.array(NoText.pipe(Receiver)).max(100));
export type NotifySettings = z.infer<typeof NotifySettings>;
