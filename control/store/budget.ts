import type { Budget } from '../../shared/schemas/report.ts';
import type { Db, Tx } from './database.ts';
import { rowsIn, updateRows } from './rows.ts';
import type { ClaimRow } from './tables.ts';
import { now, roundedUsd } from './values.ts';

const DAY_MS = 24 * 3_600_000;

export async function readBudget(db: Db, factory: string): Promise<Budget> {
  return { dailyUsd: await readDailyUsd(db, factory), spentUsd: await spentInADay(db, factory) };
}

export async function saveBudget(tx: Tx, slug: string, dailyUsd: number | null): Promise<void> {
  await updateRows(tx, 'factories', { slug }, { dailyUsd });
}

export async function factoriesWithBudget(db: Db): Promise<string[]> {
  return (await db.selectFrom('factories').select('slug').where('dailyUsd', 'is not', null).execute()).map(
    ({ slug }) => slug,
  );
}

/** The budget, while it is spent. */
export async function spentBudget(db: Db, factory: string): Promise<number | undefined> {
  const dailyUsd = await readDailyUsd(db, factory);
  return dailyUsd !== null && (await spentInADay(db, factory)) >= dailyUsd ? dailyUsd : undefined;
}

/** The columns of a claim that has cost this much so far. All of a claim's cost counts as spent when it last rose. */
export function costColumns(claim: ClaimRow, usd: number): Partial<ClaimRow> {
  return roundedUsd(usd) > (claim.costUsd ?? 0) ? { costUsd: roundedUsd(usd), spentAt: now() } : {};
}

async function readDailyUsd(db: Db, slug: string): Promise<number | null> {
  return (await rowsIn(db, 'factories', { slug }).select('dailyUsd').executeTakeFirstOrThrow()).dailyUsd;
}

async function spentInADay(db: Db, factory: string): Promise<number> {
  const { usd } = await db
    .selectFrom('claims')
    .select((row) => row.fn.sum<number | null>('costUsd').as('usd'))
    .where('spentAt', '>', now(-DAY_MS))
    .where((claim) =>
      claim(
        claim.selectFrom('items').select('factory').whereRef('items.id', '=', 'claims.item'),
        '=',
        factory,
      ),
    )
    .executeTakeFirstOrThrow();
  return roundedUsd(usd ?? 0);
}
