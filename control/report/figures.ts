import { sql } from 'kysely';
import type { Figures, Report } from '../../shared/schemas/report.ts';
import type { Db } from '../store/database.ts';
import { roundedUsd } from '../store/values.ts';
import { itemsIn, minutesToMerge, reportedItems } from './items.ts';
import { daysOf, type Scope } from './period.ts';
import { readTroubles } from './troubles.ts';

/** `minutes` has an entry for each merged item. */
type Tally = Pick<Figures, 'items' | 'built' | 'passedFirstBuild' | 'costUsd'> & { minutes: number[] };

export async function readReport(db: Db, scope: Scope): Promise<Report> {
  const { since, repository } = scope;
  const total = emptyTally();
  const days = new Map((await daysOf(db, scope)).map((day) => [day, emptyTally()]));
  const talliesOf = (time: string | null): Tally[] =>
    time === null || time < since ? [] : [total, days.get(time.slice(0, 10)) ?? emptyTally()];

  for await (const items of reportedItems(db, scope)) {
    for (const { createdAt, mergedAt, firstVerdict } of items) {
      for (const tally of talliesOf(createdAt)) {
        tally.items++;
        tally.built += Number(firstVerdict !== null);
        tally.passedFirstBuild += Number(firstVerdict === 'pass');
      }
      for (const { minutes } of talliesOf(mergedAt))
        minutes.push(minutesToMerge(createdAt, mergedAt ?? createdAt));
    }
  }
  for (const { last, usd } of await costsByDay(db, scope))
    for (const tally of talliesOf(last)) tally.costUsd += usd;

  return {
    since,
    repository,
    ...figuresOf(total),
    days: Array.from(days, ([day, tally]) => ({ day, ...figuresOf(tally) })),
    ...(await readTroubles(db, scope)),
  };
}

function costsByDay(db: Db, scope: Scope): Promise<{ last: string; usd: number }[]> {
  return itemsIn(db, scope)
    .innerJoin('claims', 'claims.item', 'items.id')
    .select([sql<string>`max(spent_at)`.as('last'), sql<number>`sum(cost_usd)`.as('usd')])
    .where('spentAt', '>=', scope.since)
    .groupBy(sql`substr(spent_at, 1, 10)`)
    .execute();
}

function emptyTally(): Tally {
  return { items: 0, built: 0, passedFirstBuild: 0, costUsd: 0, minutes: [] };
}

function figuresOf({ minutes, costUsd, ...counts }: Tally): Figures {
  const merged = minutes.length;
  const middle = Float64Array.from(minutes)
    .sort()
    .subarray((merged - 1) >> 1, (merged >> 1) + 1);
  const median = middle.reduce((sum, one) => sum + one, 0) / middle.length;
  return {
    ...counts,
    merged,
    costUsd: roundedUsd(costUsd),
    passedFirstBuildShare: counts.built > 0 ? counts.passedFirstBuild / counts.built : null,
    costPerMergedUsd: merged > 0 ? roundedUsd(costUsd / merged) : null,
    medianMinutesToMerge: merged > 0 ? Math.round(median * 100) / 100 : null,
  };
}
