import { Refusal } from '../../shared/errors.ts';
import type { Repository } from '../../shared/schemas/accounts.ts';
import type { Db, Tx } from './database.ts';
import { readPage, type Page, type PageRequest } from './pages.ts';
import type { RepositoryRow, Time } from './tables.ts';

/** Names are compared without regard to case. */
export function repositoryId(factory: string, name: string): string {
  return `${factory}/${name.toLowerCase()}`;
}

export function findRepository(db: Db, factory: string, name: string): Promise<RepositoryRow | undefined> {
  return db
    .selectFrom('repositories')
    .selectAll()
    .where('id', '=', repositoryId(factory, name))
    .executeTakeFirst();
}

export async function readRepository(db: Db, factory: string, name: string): Promise<RepositoryRow> {
  const repository = await findRepository(db, factory, name);
  if (repository) return repository;
  throw new Refusal(
    404,
    'repository_not_linked',
    `${name} is not linked. Link it with "outerlayer repo add".`,
  );
}

export function findRepositoryAt(db: Db, factory: string, url: string): Promise<RepositoryRow | undefined> {
  return db
    .selectFrom('repositories')
    .selectAll()
    .where((row) => row.and({ factory, url }))
    .executeTakeFirst();
}

/** Those of every factory. GitHub ignores case in a name. */
export function gitHubRepositoriesAt(db: Db, url: string): Promise<RepositoryRow[]> {
  return db
    .selectFrom('repositories')
    .selectAll()
    .where('forge', '=', 'github')
    .where((row) => row(row.fn('lower', ['url']), '=', url.toLowerCase()))
    .execute();
}

/** Holds the repository's row until the transaction ends. */
export async function lockRepository(tx: Tx, id: string): Promise<void> {
  await tx.updateTable('repositories').set({ id }).where('id', '=', id).execute();
}

/** One that joins other items' claims goes on doing so. After an unlinking, its pull requests' numbers go on. */
export async function saveRepository(
  tx: Tx,
  { alone, ...read }: Omit<RepositoryRow, 'id' | 'lastPull' | 'watchedMs' | 'unreadable' | 'announced'>,
): Promise<void> {
  const repository = { ...read, unreadable: 0 as const, ...(alone === 0 && { alone }) };
  const lastPull = tx
    .selectFrom('pullRequests as pull')
    .innerJoin('items', 'items.id', 'pull.item')
    .select((row) => row.fn.coalesce(row.fn.max('pull.number'), row.lit(0)).as('last'))
    .where((row) => row.and({ 'items.factory': read.factory, 'pull.repository': read.name }));
  await tx
    .insertInto('repositories')
    .values({
      ...repository,
      id: repositoryId(read.factory, read.name),
      alone,
      announced: read.base,
      lastPull,
    })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(repository))
    .execute();
}

/** Loses to a reading that began later, and to a change of the default branch since `known` was read. */
export async function saveBase(
  tx: Tx,
  known: RepositoryRow,
  reading: Pick<RepositoryRow, 'defaultBranch' | 'base' | 'readAt'>,
): Promise<void> {
  const { defaultBranch, base, readAt } = reading;
  await tx
    .updateTable('repositories')
    .set({ defaultBranch, base, readAt, unreadable: 0 })
    .where((row) => row.and({ id: known.id, defaultBranch: known.defaultBranch }))
    .where('readAt', '<=', readAt)
    .execute();
}

/** Loses to a stored reading that began later. */
export async function markUnreadable(db: Db, { id }: RepositoryRow, readAt: Time): Promise<void> {
  await db
    .updateTable('repositories')
    .set({ unreadable: 1 })
    .where('id', '=', id)
    .where('readAt', '<=', readAt)
    .execute();
}

export async function markAnnounced(db: Db, id: string, announced: string | null): Promise<void> {
  await db.updateTable('repositories').set({ announced }).where('id', '=', id).execute();
}

export function unwatchedRepositories(
  db: Db,
  intervals: Record<RepositoryRow['forge'], number>,
): Promise<RepositoryRow[]> {
  return db
    .selectFrom('repositories')
    .selectAll()
    .where((row) =>
      row.or([
        row('watchedMs', 'is', null),
        ...(['git', 'github'] as const).map((forge) =>
          row('forge', '=', forge).and('watchedMs', '!=', intervals[forge]),
        ),
      ]),
    )
    .execute();
}

export async function markWatched(db: Db, id: string, watchedMs: number): Promise<void> {
  await db.updateTable('repositories').set({ watchedMs }).where('id', '=', id).execute();
}

export async function markAllUnwatched(db: Db): Promise<void> {
  // One by one, since a statement that held several rows could deadlock with a claim that is starting.
  for (const { id } of await db.selectFrom('repositories').select('id').execute())
    await db.updateTable('repositories').set({ watchedMs: null }).where('id', '=', id).execute();
}

export function allRepositories(db: Db, factory: string): Promise<RepositoryRow[]> {
  return db.selectFrom('repositories').selectAll().where('factory', '=', factory).orderBy('id').execute();
}

export function listRepositories(db: Db, factory: string, page: PageRequest): Promise<Page<Repository>> {
  const repositories = db.selectFrom('repositories').selectAll().where('factory', '=', factory);
  return readPage(
    repositories,
    { column: 'id', type: 'text' },
    page,
    ({ name, url, defaultBranch, forge }) => ({
      forge,
      name,
      url,
      defaultBranch,
    }),
  );
}
