import { hasEnded } from '../../shared/claims/status.ts';
import { readItemRecords, type ItemRecords } from '../evidence/item-records.ts';
import type { Tx } from '../store/database.ts';
import { updateItem } from '../store/items.ts';
import { patchesOfItem } from '../store/patches.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';

/**
 * For a claim whose agent ended well and pushed nothing. Nobody chose the repository of a batch's or a schedule's item,
 * so that is a fair answer, and closes it. Work that was left unpushed, a question or a request keeps it open.
 */
export async function closeIfUnchanged(
  tx: Tx,
  { id, batch, schedule }: ItemRow,
  claim: ClaimRow,
): Promise<void> {
  if ((batch ?? schedule) === null || claim.keptFolder !== null) return;
  if (isUntouched(await readItemRecords(tx, id)) && (await patchesOfItem(tx, id)).length === 0)
    await updateItem(tx, id, { state: 'closed', unchanged: 1, firstVerdict: null });
}

function isUntouched({ item, claims, heads, pulls, requests }: ItemRecords): boolean {
  return (
    item.question === null && claims.every(hasEnded) && heads.length + pulls.length + requests.length === 0
  );
}
