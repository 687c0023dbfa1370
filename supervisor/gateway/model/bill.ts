import type { Cost, Tokens } from '../../../shared/schemas/sessions.ts';
import type { Price } from '../../../shared/schemas/settings.ts';
import { costAt, HIGHEST_PRICE, priceOf } from '../../../shared/sessions/cost.ts';
import { NO_TOKENS } from '../../../shared/sessions/tokens.ts';
import { cut } from '../../../shared/text.ts';
import type { InspectedRequest, ReplyUsage, UsagePart } from './route.ts';

/** Where a provider gives no figure, this many bytes of JSON are taken for one token. That errs on the high side. */
const BYTES_PER_TOKEN = 3;
/** A model is paid for thinking that its stream does not show. It is taken to write no faster than this. */
const TOKENS_PER_SECOND = 250;
/** The longest context and the longest reply of the models that have a list price. */
const MAX_INPUT_TOKENS = 1_000_000;
const MAX_OUTPUT_TOKENS = 128_000;

type Prices = Record<string, Price>;

export type SizedRequest = Pick<InspectedRequest, 'model' | 'isFree' | 'maxOutput' | 'addsInput'> & {
  bytes: number;
};

/** One reply that the provider will charge for. */
export interface Charge {
  request: SizedRequest;
  usage: ReplyUsage | undefined;
  replyBytes: number;
  /** How long the provider had the request. */
  ms: number;
}

export interface Bill extends Cost {
  tokens: [rate: string, Tokens][];
  /** The cost, with each unknown taken at its worst. */
  mostUsd: number;
  /** A model or a rate that has no price. */
  unpriced: string | undefined;
}

/** The most that a request can cost, known before it is sent. */
export function mostUsdOf(request: SizedRequest, prices: Prices): number {
  const { model = '', bytes, addsInput, maxOutput: output = MAX_OUTPUT_TOKENS } = request;
  const cacheWrite = bytes / BYTES_PER_TOKEN + (addsInput ? MAX_INPUT_TOKENS : 0);
  return costAt(priceOf(model, prices) ?? HIGHEST_PRICE, { ...NO_TOKENS, cacheWrite, output });
}

/** A reply that lacks its last figures is estimated from its size. */
export function billOf({ request, usage, replyBytes, ms }: Charge, prices: Prices): Bill {
  const input = Math.ceil(request.bytes / BYTES_PER_TOKEN);
  const parts = usage?.parts ?? [{ tokens: { ...NO_TOKENS, input } }];
  const isFinal = usage?.isFinal === true;
  const unseen = Math.min((ms / 1000) * TOKENS_PER_SECOND, request.maxOutput ?? MAX_OUTPUT_TOKENS);
  const bill: Bill = { usd: 0, complete: isFinal, tokens: [], mostUsd: 0, unpriced: undefined };
  for (const part of parts) {
    const atLeast = (tokens: Tokens, output: number): Tokens =>
      isFinal || part !== parts[0] ? tokens : { ...tokens, output: Math.max(tokens.output, output) };
    const tokens = atLeast(part.tokens, Math.ceil(replyBytes / BYTES_PER_TOKEN));
    // The reply may name the model more exactly, or as its server knows it. A price in the settings is for either name.
    const names = part.model === undefined ? [usage?.model ?? [], request.model ?? []].flat() : [part.model];
    const { rate, price, unpriced } = rateOf(part, names, prices);
    bill.tokens.push([cut(rate, 150), tokens]);
    bill.usd += price ? costAt(price, tokens) : 0;
    bill.mostUsd += costAt(price && unpriced === undefined ? price : HIGHEST_PRICE, atLeast(tokens, unseen));
    bill.complete &&= unpriced === undefined;
    bill.unpriced ??= unpriced;
  }
  return bill;
}

/** A tier with no list price is given the model's usual one, which may be too low. */
function rateOf(
  part: UsagePart,
  names: string[],
  prices: Prices,
): { rate: string; price: Price | undefined; unpriced: string | undefined } {
  const exact = names.map((name) => part.rateOf?.(name) ?? name);
  const rates = [...exact, ...names];
  const own = rates.find((name) => Object.hasOwn(prices, name));
  const wanted = exact[0] || 'unknown';
  const rate = own ?? rates.find((name) => priceOf(name)) ?? wanted;
  const price = priceOf(rate, prices);
  return { rate, price, unpriced: price && (own !== undefined || exact.includes(rate)) ? undefined : wanted };
}
