import { MAX_ITEM_SESSIONS } from '../../shared/limits.ts';
import type { Item } from '../../shared/schemas/items.ts';
import type { Cost, ModelUse } from '../../shared/schemas/sessions.ts';
import { knownCostOf } from '../../shared/sessions/cost.ts';
import { sumTokens } from '../../shared/sessions/tokens.ts';
import { claimsOfItem } from '../store/claims.ts';
import type { Db } from '../store/database.ts';
import { judgeTokensOfItem } from '../store/judgements.ts';
import { sessionsOfItem, sessionView } from '../store/sessions.ts';
import { agentStarts } from '../store/stages.ts';
import type { ClaimRow, SessionRow } from '../store/tables.ts';

/**
 * What the item's agents and judges have used, over all its claims. The gateway's count holds where there is one.
 * Otherwise the figures come from the transcripts, which the build wrote.
 */
export async function readSpending(
  db: Db,
  item: string,
  claims: ClaimRow[],
): Promise<Pick<Item, 'sessions' | 'judging' | 'cost'>> {
  const counted = new Map(claims.map((claim) => [claim.id, modelUseOf(claim)]));
  const rows = await sessionsOfItem(db, item);
  const runs = await judgeTokensOfItem(db, item);
  const uncounted = runs
    .filter(({ claim }) => !counted.get(claim)?.judge)
    .map(({ tokens }) => knownCostOf(tokens));
  const judging = {
    runs: runs.length,
    tokens: sumTokens(runs.flatMap(({ tokens }) => Object.entries(tokens))),
    cost: totalCost([...uncounted, ...[...counted.values()].flatMap(({ judge }) => judge ?? [])]),
  };
  const starts = await agentStarts(db, item);
  const claimOf = ({ recorder, revision }: SessionRow): string | undefined =>
    recorder === 'item' ? starts.findLast((start) => start.revision < revision)?.claim : undefined;
  const sessions = rows.map((row) => ({ claim: claimOf(row), view: sessionView(row) }));
  const isCounted = (claim: string | undefined): boolean => counted.get(claim ?? '')?.build !== undefined;
  // An agent run with neither a count nor a readable transcript has an unknown cost. So may any, once the item takes no
  // more sessions.
  const complete = starts.every(
    ({ claim }) =>
      isCounted(claim) ||
      (rows.length < MAX_ITEM_SESSIONS &&
        sessions.some((one) => one.claim === claim && one.view.turns !== 0)),
  );
  const parts = [
    ...sessions.flatMap(({ claim, view }) => (isCounted(claim) ? [] : view.cost)),
    ...[...counted.values()].flatMap(({ build }) => build ?? []),
  ];
  return {
    sessions: sessions.map(({ claim, view }) => ({ ...view, claim })),
    judging,
    cost: totalCost([...parts, judging.cost, { usd: 0, complete }]),
  };
}

/** Undefined for a claim whose gateway has served no model. */
export function costOfClaim(claim: ClaimRow): Cost | undefined {
  const { build, judge } = modelUseOf(claim);
  return (build ?? judge) && totalCost([build ?? [], judge ?? []].flat());
}

/** A command that does not use the gateway's model reports its cost in its transcripts alone. */
export async function finalCostOf(db: Db, claim: ClaimRow): Promise<number> {
  const { build, judge } = modelUseOf(claim);
  const sessions =
    build || claim.runsAgent === 0 ? [] : (await readSpending(db, claim.item, [claim])).sessions;
  const own = sessions.flatMap((session) => (session.claim === claim.id ? session.cost : []));
  return totalCost([build ?? own, judge ?? []].flat()).usd;
}

export function modelUseOf({ spending }: ClaimRow): ModelUse {
  return JSON.parse(spending ?? '{}') as ModelUse;
}

export async function costOfItem(db: Db, item: string): Promise<number> {
  return (await readSpending(db, item, await claimsOfItem(db, item))).cost.usd;
}

function totalCost(parts: readonly Cost[]): Cost {
  const microdollars = parts.reduce((sum, { usd }) => sum + Math.round(usd * 1e6), 0);
  return { usd: microdollars / 1e6, complete: parts.every(({ complete }) => complete) };
}
