/** When a waiting claim gets a runner: what holds it back, and what goes before it. Temporal keeps the order itself. */
import { priorityKeyOf, type Priority } from '../../shared/priority.ts';
import type { Queues } from '../../shared/schemas/merge-queue.ts';
import { blockersOf } from './blockers.ts';
import { spentBudget } from './budget.ts';
import type { Db } from './database.ts';
import type { ClaimRow, ItemRow } from './tables.ts';

type Request = Pick<ClaimRow, 'queue' | 'requestDetails'>;

export function priorityKey(priority: Priority | null, claim: Request): number {
  return priorityKeyOf(priority ?? 'normal', isNewWork(claim));
}

/** What the claim must wait for before any runner may take it. */
export async function holdOf(
  db: Db,
  { id, factory }: Pick<ItemRow, 'id' | 'factory'>,
  claim: Request & Pick<ClaimRow, 'runsAgent'>,
): Promise<string | null> {
  if (claim.runsAgent === 0) return null;
  return (await holdForItems(db, id, claim)) ?? holdForBudget(db, factory);
}

export async function holdForItems(db: Db, item: string, claim: Request): Promise<string | null> {
  const unmerged = (isNewWork(claim) ? await blockersOf(db, item) : []).filter(
    ({ state }) => state !== 'merged',
  );
  return unmerged.length > 0 ? `The merge of ${unmerged.map((one) => `item ${one.item}`).join(', ')}.` : null;
}

export async function holdForBudget(db: Db, factory: string): Promise<string | null> {
  const usd = await spentBudget(db, factory);
  return usd === undefined
    ? null
    : `Room in the daily budget of $${usd.toFixed(2)}, which the last 24 hours have used up.`;
}

/** Oldest first. */
export function heldClaims(db: Db, factory: string): Promise<ClaimRow[]> {
  return db
    .selectFrom('claims')
    .innerJoin('items', 'items.id', 'claims.item')
    .selectAll('claims')
    .where((row) => row.and({ factory, status: 'waiting' }))
    .where('endedAt', 'is', null)
    .where('waitingFor', 'is not', null)
    .orderBy('claims.createdAt')
    .execute();
}

/** The running claims, then the waiting ones in the order that Temporal serves them, and then the held ones. */
export async function claimsInOrder(db: Db, factory: string): Promise<Queues['claims']> {
  const rows = await db
    .selectFrom('claims')
    .innerJoin('items', 'items.id', 'claims.item')
    .select(['claims.id', 'queue', 'status', 'requestedBy', 'requestDetails', 'host', 'waitingFor'])
    .select(['items.number as item', 'title', 'priority'])
    .where('factory', '=', factory)
    .where('endedAt', 'is', null)
    .orderBy((row) => row.fn.coalesce('queuedAt', 'claims.createdAt'))
    .orderBy('items.number')
    .execute();
  const holds = new Map(
    rows.flatMap(({ item, status, waitingFor }) =>
      status === 'waiting' && waitingFor ? [[item, waitingFor]] : [],
    ),
  );
  const ranked = rows.map((one) => {
    // An item's claims run in turn, so one that is held holds the others.
    const row = { ...one, waitingFor: one.waitingFor ?? holds.get(one.item) ?? null };
    const isHeld = row.status === 'waiting' && row.waitingFor !== null;
    return { row, isHeld, rank: row.status === 'running' ? 0 : isHeld ? 9 : priorityKey(row.priority, row) };
  });
  let place = 0;
  return ranked
    .sort((a, b) => a.rank - b.rank)
    .map(({ row: { requestDetails: _details, ...claim }, isHeld }) => ({
      ...claim,
      host: claim.host ?? undefined,
      priority: claim.priority ?? 'normal',
      waitingFor: (isHeld && claim.waitingFor) || undefined,
      place: claim.status === 'waiting' && !isHeld ? ++place : undefined,
    }));
}

/** A claim that takes over from a lost host goes on with work that has begun. */
function isNewWork({ queue, requestDetails }: Request): boolean {
  return queue === 'build' && !('takesOver' in (JSON.parse(requestDetails) as object));
}
