/** Claims that wait for other items or for the daily budget. Their workflows ask for no runner meanwhile. */
import { noteNewFacts } from '../evidence/recording.ts';
import type { FactoryFilter } from '../namespaces.ts';
import { changeItem, transact, type Services } from '../services.ts';
import { itemsAfter } from '../store/blockers.ts';
import { factoriesWithBudget } from '../store/budget.ts';
import { readClaim, updateClaim } from '../store/claims.ts';
import type { Tx } from '../store/database.ts';
import { lockItem } from '../store/items.ts';
import { storeListState } from '../store/list-state.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';
import { heldClaims, holdForBudget, holdForItems, holdOf } from '../store/turns.ts';
import { now } from '../store/values.ts';

/** Stores what holds a waiting claim now, and returns the claim. The item must be locked. */
export async function reviewHold(tx: Tx, item: ItemRow, id: string): Promise<ClaimRow> {
  const claim = await readClaim(tx, id);
  const waitingFor = claim.status === 'waiting' ? await holdOf(tx, item, claim) : claim.waitingFor;
  return waitingFor === claim.waitingFor ? claim : updateClaim(tx, id, { waitingFor, queuedAt: now() });
}

/** For an item that is merged or closed. */
export async function wakeItemsAfter(services: Services, blocker: string): Promise<void> {
  for (const id of await itemsAfter(services.db, blocker)) await changeItem(services, id, wake);
}

/** Wakes the factory's items whose claims are held for what no longer holds, oldest first. */
export async function wakeHeldItems(tx: Tx, factory: string): Promise<void> {
  const budgetHold = await holdForBudget(tx, factory);
  for (const claim of await heldClaims(tx, factory))
    if (claim.waitingFor !== ((await holdForItems(tx, claim.item, claim)) ?? budgetHold))
      await wake(tx, await lockItem(tx, claim.item));
}

/** Time alone makes room in a budget. */
export async function reviewBudgets(services: Services, isServed: FactoryFilter): Promise<void> {
  for (const factory of (await factoriesWithBudget(services.db)).filter(isServed))
    await transact(services, (tx) => wakeHeldItems(tx, factory));
}

async function wake(tx: Tx, item: ItemRow): Promise<void> {
  await storeListState(tx, item.id);
  await noteNewFacts(tx, item);
}
