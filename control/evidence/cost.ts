import type { Item } from '../../shared/schemas/items.ts';
import { costOf } from '../../shared/sessions/cost.ts';
import { sumTokens } from '../../shared/sessions/tokens.ts';
import { totalCost } from '../../shared/sessions/total-cost.ts';
import type { Db } from '../store/database.ts';
import { judgeTokensOfItem } from '../store/judgements.ts';
import { sessionsOfItem, sessionView } from '../store/sessions.ts';

/** What the item's agents and judges have used, over all its claims. */
export async function readSpending(
  db: Db,
  item: string,
): Promise<Pick<Item, 'sessions' | 'judging' | 'cost'>> {
  const sessions = (await sessionsOfItem(db, item)).map(sessionView);
  const runs = await judgeTokensOfItem(db, item);
  const judging = {
    runs: runs.length,
    tokens: sumTokens(runs.flatMap((run) => Object.entries(run))),
    cost: totalCost(runs.map(costOf).map((usd) => ({ usd: usd ?? 0, complete: usd !== null }))),
  };
  return { sessions, judging, cost: totalCost([...sessions, judging].map(({ cost }) => cost)) };
}

export async function costOfItem(db: Db, item: string): Promise<number> {
  return (await readSpending(db, item)).cost.usd;
}
