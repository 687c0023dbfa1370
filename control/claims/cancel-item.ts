import type { ItemRef } from '../../shared/temporal/contracts.ts';
import { changeItem, type Services } from '../services.ts';
import { findItem, itemId } from '../store/items.ts';
import { cancelClaims, IN_TEMPORAL } from './request.ts';

/** For a cancel of the item's workflow in Temporal. Returns the workflow ids of the claims that it cancelled. */
export async function cancelItem(services: Services, ref: ItemRef): Promise<string[]> {
  // Anyone with access to Temporal can start the workflow of an item that does not exist.
  if (!(await findItem(services.db, itemId(ref)))) return [];
  const claims = await changeItem(services, itemId(ref), (tx, item) => cancelClaims(tx, item, IN_TEMPORAL));
  return claims.map(({ workflowId }) => workflowId);
}
