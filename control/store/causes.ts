/** Why items that need a person have come to a stop, for the list. */
import { BUILD_OUTCOME } from '../../shared/evidence/build-outcome.ts';
import { whyBlocked } from '../../shared/evidence/standing.ts';
import type { Evidence } from '../../shared/schemas/evidence.ts';
import type { Cause } from '../../shared/schemas/work-list.ts';
import { cut, oneLine } from '../../shared/text.ts';
import { blockersOf } from './blockers.ts';
import type { Db } from './database.ts';
import { IS_BLOCKED } from './list-state.ts';
import type { ItemRow } from './tables.ts';

const MAX_LENGTH = 240;

/** The first failing row in a line. It is stored with the verdict, so that a list evaluates no item. */
export function causeText({ verdict, rows }: Evidence): string | null {
  const [first, ...others] = rows.filter(({ state, level }) => state === 'fail' && level === 'warn');
  if (verdict !== 'flag' || !first) return null;
  const more = others.length > 0 ? ` (and ${others.length} more)` : '';
  return cut(oneLine(`${first.id}: ${first.reason ?? first.text}`), MAX_LENGTH) + more;
}

/** By the item's id. The text is empty for an item that an older version last evaluated. */
export async function causesOf(
  db: Db,
  items: Pick<ItemRow, 'id' | 'verdict' | 'cause'>[],
): Promise<Map<string, Cause>> {
  const causes = new Map<string, Cause>();
  if (items.length === 0) return causes;
  const ids = items.map(({ id }) => id);
  const claims = await db
    .selectFrom('claims')
    .select(['item', 'status', 'reason', 'cancelledBy'])
    .where('item', 'in', ids)
    .where('queue', '!=', 'merge')
    .where((claim) => claim.or([claim('host', 'is not', null), claim('status', '=', 'failed')]))
    .orderBy('ordinal')
    .execute();
  const newest = new Map(claims.map((claim) => [claim.item, claim]));
  for (const { id, cause } of items.filter(({ verdict }) => verdict === 'flag')) {
    const { status, reason, cancelledBy } = newest.get(id) ?? {};
    if (status === 'failed') causes.set(id, { kind: 'claim-failed', text: reason ?? '' });
    else if (status === 'cancelled')
      causes.set(id, {
        kind: 'cancelled',
        text: cancelledBy ? `Cancelled by ${cancelledBy}.` : (reason ?? ''),
      });
    else if (cause?.startsWith(BUILD_OUTCOME))
      causes.set(id, { kind: 'no-change', text: cause.slice(BUILD_OUTCOME.length + 2) });
    else causes.set(id, { kind: 'checks-failed', text: cause ?? '' });
  }
  for (const { id } of await db
    .selectFrom('items')
    .select('id')
    .where('id', 'in', ids)
    .where(IS_BLOCKED)
    .execute())
    causes.set(id, { kind: 'blocked', text: whyBlocked(await blockersOf(db, id)) ?? '' });
  return causes;
}
