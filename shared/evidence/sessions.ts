import type { Cost, Item, Session } from '../schemas/items.ts';
import { counted } from '../text.ts';

/** An item's sessions and its cost, for the terminal. */
export function sessionLines({ sessions, cost }: Item): string[] {
  if (sessions.length === 0) return [];
  return ['Sessions', ...sessions.map(sessionLine), `  Total: ${costText(cost)}`];
}

function sessionLine({ traceId, subagent, turns, tokens, cost }: Session): string {
  const count = Object.values(tokens).reduce(
    (sum, { input, output, cacheRead, cacheWrite }) => sum + input + output + cacheRead + cacheWrite,
    0,
  );
  const name = subagent ? `${traceId} (subagent)` : traceId;
  return `  - ${name}: ${counted(turns, 'turn')}, ${counted(count, 'token')}, ${costText(cost)}`;
}

function costText({ usd, complete }: Cost): string {
  const amount = usd > 0 && usd < 0.005 ? `$${usd.toFixed(4)}` : `$${usd.toFixed(2)}`;
  if (complete) return amount;
  return usd === 0 ? 'no known price' : `at least ${amount}`;
}
