import { MAX_MODELS, type Tokens, type TokensByModel } from '../schemas/sessions.ts';

export const NO_TOKENS: Readonly<Tokens> = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** Models past the limit are summed under `other`, which has no price. */
export function sumTokens(parts: Iterable<readonly [model: string, tokens: Tokens]>): TokensByModel {
  const sums = new Map<string, Tokens>();
  for (const [model, tokens] of parts) {
    const name = sums.has(model) || sums.size < MAX_MODELS - 1 ? model : 'other';
    const sum = sums.get(name) ?? { ...NO_TOKENS };
    for (const kind of ['input', 'output', 'cacheRead', 'cacheWrite'] as const) sum[kind] += tokens[kind];
    for (const kind of ['cacheWriteHour', 'webSearches'] as const)
      if (tokens[kind]) sum[kind] = (sum[kind] ?? 0) + tokens[kind];
    sums.set(name, sum);
  }
  return Object.fromEntries(sums);
}
