import type { Cost, Tokens, TokensByModel } from '../schemas/sessions.ts';
import type { Price } from '../schemas/settings.ts';
import { openAiPrice } from './openai-prices.ts';

/** List prices, which the control plane also applies to a judge's tokens. A test compares them with the pinned agent's. */
export const PRICES: [Price, string[]][] = [
  [{ input: 0.1, output: 0.5, cacheRead: 0.01 }, ['haiku-5-5']],
  [{ input: 0.5, output: 2.5, cacheRead: 0.05 }, ['haiku-5-5 (long prompt)']],
  [{ input: 1, output: 5, cacheRead: 0.1 }, ['haiku-4-5']],
  [{ input: 2, output: 10, cacheRead: 0.2 }, ['sonnet-5']],
  [{ input: 2, output: 10, cacheRead: 0.1 }, ['sonnet-5-5']],
  [{ input: 3, output: 15, cacheRead: 0.3 }, ['sonnet-4-5', 'sonnet-4-6']],
  [{ input: 4, output: 20, cacheRead: 0.2 }, ['opus-5-5', 'opus-5-6']],
  [{ input: 5, output: 25, cacheRead: 0.5 }, ['opus-4-5', 'opus-4-6', 'opus-4-7', 'opus-4-8', 'opus-5']],
  [{ input: 8, output: 40, cacheRead: 0.2 }, ['fable-5-2', 'mythos-5-2']],
  [{ input: 10, output: 50, cacheRead: 1 }, ['fable-5', 'mythos-5']],
  [{ input: 10, output: 50, cacheRead: 0.25 }, ['fable-5-1']],
];

/** The dearest of the list prices. */
export const HIGHEST_PRICE: Price = { input: 10, output: 50, cacheRead: 1 };

const WEB_SEARCH_USD = 0.01;
/** Ends the name of a rate for inference that is kept in the United States, which costs a tenth more. */
export const IN_US = ' (us)';

/** The cost in US dollars at list prices. Null when a model has no known price. */
export function costOf(usage: TokensByModel): number | null {
  const { usd, complete } = knownCostOf(usage);
  return complete ? usd : null;
}

/** The cost at list prices of the models that have one. */
export function knownCostOf(usage: TokensByModel): Cost {
  const costs = Object.entries(usage).map(([model, tokens]) => {
    const price = priceOf(model);
    return price && costAt(price, tokens);
  });
  const usd = costs.reduce((sum: number, cost = 0) => sum + cost, 0);
  return { usd: Math.round(usd * 1e6) / 1e6, complete: !costs.includes(undefined) };
}

export function priceOf(model: string, own: Record<string, Price> = {}): Price | undefined {
  if (Object.hasOwn(own, model)) return own[model];
  if (model.endsWith(IN_US)) {
    const usual = priceOf(model.replace(/( \(us\))+$/, ''));
    if (!usual) return undefined;
    const { input, output, cacheRead = input } = usual;
    return { input: 1.1 * input, output: 1.1 * output, cacheRead: 1.1 * cacheRead };
  }
  // Dates, context sizes and the clouds' own prefixes and versions surround the name.
  const name = /claude-(.+?)(?:[-@]\d{8})?(?:-v\d+(?::\d+)?)?(?:\[\w+\])?$/.exec(model)?.[1] ?? '';
  return PRICES.find(([, names]) => names.includes(name))?.[0] ?? openAiPrice(model);
}

/** In US dollars, not rounded. */
export function costAt(price: Price, tokens: Tokens): number {
  const { input, output, cacheRead, cacheWrite, cacheWriteHour = 0, webSearches = 0 } = tokens;
  const written = 1.25 * (cacheWrite - cacheWriteHour) + 2 * cacheWriteHour;
  const microdollars =
    (input + written) * price.input + output * price.output + cacheRead * (price.cacheRead ?? price.input);
  return microdollars / 1e6 + webSearches * WEB_SEARCH_USD;
}
