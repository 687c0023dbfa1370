import type { Db } from './database.ts';
import type { ItemRow } from './tables.ts';

/** Open pull requests come first, and then the newest. */
export function itemsOfPullRequest(
  db: Db,
  factory: string,
  { repository, number, head = '' }: { repository?: string; number?: number; head?: string },
): Promise<Pick<ItemRow, 'id' | 'number' | 'repository'>[]> {
  return db
    .selectFrom('pullRequests as pull')
    .innerJoin('items', 'items.id', 'pull.item')
    .select(['items.id', 'items.number', 'pull.repository'])
    .where('items.factory', '=', factory)
    .where((row) =>
      repository === undefined
        ? row.and([])
        : row(row.fn('lower', ['pull.repository']), '=', repository.toLowerCase()),
    )
    .where((row) =>
      number === undefined
        ? row.or([row('pull.head', '=', head), row.and({ 'pull.branch': head, 'pull.state': 'open' })])
        : row('pull.number', '=', number),
    )
    .orderBy((row) => row('pull.state', '=', 'open'), 'desc')
    .orderBy('pull.number', 'desc')
    .execute();
}
