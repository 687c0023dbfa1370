import { MAX_MODELS, type Tokens, type TokensByModel } from '../schemas/sessions.ts';
import type { Usage } from './rows.ts';

/** What one reply used. */
export interface Spent {
  model: string;
  usage: Usage | undefined;
}

/** Models past the limit are summed under `other`, which has no price. */
export function tokensByModel(replies: Iterable<Spent>): TokensByModel {
  const sums = new Map<string, Tokens>();
  for (const { model, usage } of replies) {
    if (!usage) continue;
    const priced = pricedAs(model, usage);
    const name = sums.has(priced) || sums.size < MAX_MODELS - 1 ? priced : 'other';
    const sum = sums.get(name) ?? { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    sum.input += usage.input_tokens;
    sum.output += usage.output_tokens;
    sum.cacheRead += usage.cache_read_input_tokens;
    sum.cacheWrite += usage.cache_creation_input_tokens;
    const hour = usage.cache_creation?.ephemeral_1h_input_tokens ?? 0;
    if (hour > 0) sum.cacheWriteHour = (sum.cacheWriteHour ?? 0) + hour;
    sums.set(name, sum);
  }
  return Object.fromEntries(sums);
}

/** Replies that are billed at another rate than their model's usual one are summed apart. */
function pricedAs(model: string, usage: Usage): string {
  if (usage.speed === 'fast') return `${model} (fast)`;
  const prompt = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  return model.includes('haiku-5-5') && prompt > 100_000 ? 'claude-haiku-5-5 (long prompt)' : model;
}
