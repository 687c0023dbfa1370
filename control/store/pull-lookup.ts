import type { Db } from './database.ts';
import { allRepositories } from './repositories.ts';
import type { ItemRow } from './tables.ts';

/** CI knows a repository by the name that it has on its forge now, which need not be the one it was linked under. */
export async function ownNameOf(db: Db, factory: string, name: string): Promise<string> {
  const [there, another] = (await allRepositories(db, factory)).filter(
    ({ url, forgeId }) => forgeId !== null && url.toLowerCase().endsWith(`/${name.toLowerCase()}.git`),
  );
  return there && !another ? there.name : name;
}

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
