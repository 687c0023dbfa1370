import type { Db } from './database.ts';
import { deletePatch } from './patches.ts';
import { updateRows } from './rows.ts';
import type { Time } from './tables.ts';
import { discardBlob } from './uploads.ts';
import { now } from './values.ts';

/** Removes the logs of claims that ended before that time. */
export async function pruneLogs(db: Db, before: Time): Promise<void> {
  const old = await db
    .selectFrom('logs')
    .innerJoin('claims', 'claims.id', 'logs.claim')
    .select('logs.id')
    .where('claims.endedAt', '<', before)
    .execute();
  for (const { id } of old) {
    await db.transaction().execute(async (tx) => {
      await discardBlob(tx, id);
      await tx.deleteFrom('logs').where('id', '=', id).execute();
    });
  }
}

/**
 * Discards the blobs of older artifacts, unless their item has an open pull request. The artifacts' records
 * stay, so the verdict does not change.
 */
export async function pruneArtifacts(db: Db, before: Time): Promise<void> {
  const underReview = db
    .selectFrom('pullRequests')
    .innerJoin('items', 'items.id', 'pullRequests.item')
    .select('items.id')
    .where((row) => row.and({ 'pullRequests.state': 'open', 'items.state': 'open' }));
  const old = await db
    .selectFrom('artifacts')
    .select('id')
    .where('createdAt', '<', before)
    .where('removedAt', 'is', null)
    .where('item', 'not in', underReview)
    .execute();
  for (const { id } of old) {
    await db.transaction().execute(async (tx) => {
      await discardBlob(tx, id);
      await updateRows(tx, 'artifacts', { id }, { removedAt: now() });
    });
  }
}

/** Removes the unpushed work of claims that ended before that time, except what an open item's next agent would get. */
export async function prunePatches(db: Db, before: Time): Promise<void> {
  const old = await db
    .selectFrom('patches')
    .innerJoin('claims', 'claims.id', 'patches.claim')
    .innerJoin('items', 'items.id', 'claims.item')
    .selectAll('patches')
    .where('claims.endedAt', '<', before)
    .where((row) =>
      row.or([
        row('items.state', '=', 'closed'),
        row.exists(
          row
            .selectFrom('patches as later')
            .innerJoin('claims as laterClaim', 'laterClaim.id', 'later.claim')
            .select('later.id')
            .whereRef('laterClaim.item', '=', 'claims.item')
            .whereRef('later.repository', '=', 'patches.repository')
            .whereRef('laterClaim.ordinal', '>', 'claims.ordinal'),
        ),
      ]),
    )
    .execute();
  for (const patch of old) await db.transaction().execute((tx) => deletePatch(tx, patch));
}
