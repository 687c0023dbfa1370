import type { IncomingHttpHeaders } from 'node:http';
import { retryAfterMs } from './wait.ts';

/** An answer that is no success, or an error inside a stream with the status that it stands for. */
export interface ProviderError {
  status: number;
  body: string;
  headers?: IncomingHttpHeaders;
}

/** An error that is the gateway's to deal with, and not the agent's. */
export type Trouble =
  /** A wait clears it. `mayBeNoQuota` is for the words that a quota of 0 gives too. */
  | { kind: 'busy'; askedMs: number | undefined; mayBeNoQuota: boolean }
  /** Only a person can clear it. */
  | { kind: 'lasting'; fix: string };

const ADD_CREDIT = "Add credit to the provider's account";

/** One list for all routes, since a proxy passes on the words of whichever provider is behind it. */
const LASTING: [RegExp, fix: string][] = [
  [
    /_(spend|usage)_limit_(reached|exceeded)"|"You have reached your specified [\w ]*usage limits/,
    "Raise the spending limit of the provider's account",
  ],
  [
    /"(insufficient_quota|credit_balance_exhausted|billing_error)"|"Your credit balance is too low/,
    ADD_CREDIT,
  ],
  [/"(Usage credits are|Extra usage is) required/, `${ADD_CREDIT}, or choose a model with a shorter context`],
  [
    /Request too large for .* per min/,
    "One request is over the account's whole limit for a minute. Raise that",
  ],
];

/** Rate limit, unavailable, overloaded. */
const BUSY = [429, 503, 529];
/** Vertex AI's words, and Bedrock's. */
const QUOTA = /Quota exceeded for|Too many tokens/;
/** An error inside a stream has no headers, so OpenAI names the wait in its words. */
const TRY_AGAIN = /try again in (?:(\d{1,3})m(?!s))?([\d.]{1,9}) ?(ms|s)/i;

/** What a provider's error means, for a builder and a judge alike. Undefined for one that goes to the agent. */
export function troubleOf({ status, body, headers = {} }: ProviderError): Trouble | undefined {
  const fix = LASTING.find(([words]) => words.test(body))?.[1];
  if (fix !== undefined) return { kind: 'lasting', fix };
  if (!BUSY.includes(status) && !(status >= 500 && /overloaded/i.test(body))) return undefined;
  const [, minutes = 0, amount, unit] = TRY_AGAIN.exec(body) ?? [];
  const inWords = Number(minutes) * 60_000 + Number(amount) * (unit === 'ms' ? 1 : 1000);
  return {
    kind: 'busy',
    askedMs: retryAfterMs(headers) ?? (inWords || undefined),
    mayBeNoQuota: QUOTA.test(body),
  };
}
