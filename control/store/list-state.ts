import { sql } from 'kysely';
import type { ListState } from '../../shared/schemas/work-list.ts';
import type { Tx } from './database.ts';
import { now } from './values.ts';

const IS_BUILDING = sql`exists (select 1 from claims where item = items.id and ended_at is null)`;

/** Some work of the item is merged, and no more is proposed or under way. Unless it is closed, it can be built again. */
export const IS_MERGED = sql<boolean>`(
  exists (select 1 from pull_requests where item = items.id and state = 'merged')
  and not exists (select 1 from pull_requests where item = items.id and state = 'open')
  and not ${IS_BUILDING})`;

/** It comes after an item that will never be merged, and no runner is at work on it. */
export const IS_BLOCKED = sql<boolean>`(
  exists (select 1 from blockers join items as earlier on earlier.id = blockers.blocker
    where blockers.item = items.id and earlier.state = 'closed' and earlier.merged_at is null)
  and not exists (select 1 from claims where item = items.id and status = 'running'))`;

/** A claim that was cancelled before a runner took it did nothing. */
const HAS_OUTCOME = sql`(
  exists (select 1 from pull_requests where item = items.id)
  or exists (select 1 from claims where item = items.id and (host is not null or status <> 'cancelled')))`;

/**
 * The one definition of an item's state in the work list. An item needs a person when work on it has come to a stop
 * short of a merge: it passes and awaits that merge, or it is flagged and no automation has taken it up.
 * An open question needs one too, as does an item that is blocked for good.
 */
export const LIST_STATE = sql<ListState>`case
  when ${IS_MERGED} then 'merged'
  when items.state = 'closed' then 'closed'
  when items.question is not null then 'needs-person'
  when exists (select 1 from merge_requests where item = items.id and state in ('queued', 'landing')) then 'merging'
  when ${IS_BLOCKED} then 'needs-person'
  when ${IS_BUILDING} then 'building'
  when ${HAS_OUTCOME} then 'needs-person'
  else 'not-built' end`;

/**
 * The state is stored, so that filters and counts read an index alone. Each write to what `LIST_STATE` reads calls
 * this, with the items locked.
 */
export async function storeListState(tx: Tx, ...items: string[]): Promise<void> {
  const mergedAt = sql<string | null>`coalesce(merged_at, case when ${IS_MERGED} then ${now()} end)`;
  await tx.updateTable('items').set({ listState: LIST_STATE, mergedAt }).where('id', 'in', items).execute();
}
