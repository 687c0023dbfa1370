import type { SelectQueryBuilder } from 'kysely';
import type { ForgeCheck, PullRequest } from '../../shared/schemas/items.ts';
import type { Db, Tx } from './database.ts';
import { storeListState } from './list-state.ts';
import { repositoriesAt, repositoryId } from './repositories.ts';
import { findRow, rowsIn, updateRows } from './rows.ts';
import type { HeadRow, ItemRow, PullRequestRow, RepositoryRow, Tables } from './tables.ts';

/** A pull request as a forge describes it. A forge that hosts none leaves `number` out, and the store assigns one. */
export type OpenedPullRequest = Omit<PullRequestRow, 'item' | 'number' | 'comment' | 'status' | 'checks'> & {
  number?: number;
};

export type PullWithTip = Pick<PullRequestRow, 'item' | 'repository' | 'number' | 'head'> &
  Pick<HeadRow, 'conflicts'> & { tip: string };

interface ChecksAtHead {
  head: string;
  checks: ForgeCheck[];
  /** The forge's label. An older version stored none. */
  forge?: string;
}

export function pullRequestsOfItem(db: Db, item: string): Promise<PullRequestRow[]> {
  return rowsIn(db, 'pullRequests', { item }).selectAll().orderBy('repository').orderBy('number').execute();
}

/**
 * The open pull requests of open items, with their base's commit as last read. Items with a running claim are
 * left out, since its release reads the forge.
 */
export function watchedPullRequests(
  db: Db,
  { factory, name }: RepositoryRow,
): Promise<
  (Pick<PullRequestRow, 'item' | 'branch' | 'head' | 'base'> &
    Pick<ItemRow, 'verdict'> & { baseCommit: string | null })[]
> {
  return underReview(db, factory)
    .where('pull.repository', '=', name)
    .leftJoin('heads', (join) =>
      join.onRef('heads.item', '=', 'pull.item').onRef('heads.repository', '=', 'pull.repository'),
    )
    .select([
      'pull.item',
      'pull.branch',
      'pull.head',
      'pull.base',
      'items.verdict',
      'heads.base as baseCommit',
    ])
    .where(
      'pull.item',
      'not in',
      db.selectFrom('claims').select('item').where('endedAt', 'is', null).where('status', '=', 'running'),
    )
    .execute();
}

/** The open pull requests of these items, each with the commit of its base as last read. */
export async function openPullsWithTips(db: Db, factory: string, items: string[]): Promise<PullWithTip[]> {
  if (items.length === 0) return [];
  const rows = await db
    .selectFrom('pullRequests as pull')
    .innerJoin('heads', (join) =>
      join.onRef('heads.item', '=', 'pull.item').onRef('heads.repository', '=', 'pull.repository'),
    )
    .innerJoin('repositories as origin', (join) =>
      join.onRef('origin.name', '=', 'pull.repository').on('origin.factory', '=', factory),
    )
    .select([
      'pull.item',
      'pull.repository',
      'pull.number',
      'pull.head',
      'pull.base',
      'heads.base as observed',
    ])
    .select(['heads.conflicts', 'origin.defaultBranch', 'origin.base as newest'])
    .where('pull.item', 'in', items)
    .where('pull.state', '=', 'open')
    .execute();
  // An item is not read again for a push to the default branch that cannot change it.
  return rows.map(({ base, observed, defaultBranch, newest, ...pull }) => ({
    ...pull,
    tip: base === defaultBranch ? newest : observed,
  }));
}

/** The repository's open pull requests whose item is open. */
export function openPullRequestsOf(
  db: Db,
  { factory, name }: RepositoryRow,
  head?: string,
): Promise<PullRequestRow[]> {
  const all = underReview(db, factory).where('pull.repository', '=', name).selectAll('pull');
  return (head === undefined ? all : all.where('pull.head', '=', head)).execute();
}

/** Those of each factory that links the repository. With `head`, only those at that commit. */
export async function openPullRequestsAt(
  db: Db,
  repository: RepositoryRow,
  head?: string,
): Promise<{ pull: PullRequestRow; linked: RepositoryRow }[]> {
  const pulls = [];
  for (const linked of await repositoriesAt(db, repository))
    pulls.push(...(await openPullRequestsOf(db, linked, head)).map((pull) => ({ pull, linked })));
  return pulls;
}

/** The number of the item that has this pull request, or of an open item that has an open one from its branch. */
export async function ownerOfPullRequest(
  db: Db,
  factory: string,
  { repository, number, branch }: OpenedPullRequest,
): Promise<number | undefined> {
  const owner = await db
    .selectFrom('pullRequests as pull')
    .innerJoin('items', 'items.id', 'pull.item')
    .select('items.number')
    .where((row) => row.and({ 'pull.repository': repository, 'items.factory': factory }))
    .where((row) =>
      number === undefined
        ? row.and({ 'pull.branch': branch, 'pull.state': 'open', 'items.state': 'open' })
        : row('pull.number', '=', number),
    )
    .executeTakeFirst();
  return owner?.number;
}

/** The ids of the open items that have an open pull request: all, or those of this repository or with that pull request there. */
export async function itemsInReview(db: Db, factory: string, repository?: string): Promise<string[]> {
  const rows = await underReview(db, factory)
    .select('items.id')
    .distinct()
    .$if(repository !== undefined, (items) =>
      items.where((row) => row.or({ 'items.repository': repository, 'pull.repository': repository })),
    )
    .orderBy('items.id')
    .execute();
  return rows.map(({ id }) => id);
}

/** Replaces the item's open pull request from the same branch, if it has one. */
export async function savePullRequest(
  tx: Tx,
  item: ItemRow,
  pull: OpenedPullRequest,
): Promise<PullRequestRow> {
  const { repository, branch } = pull;
  const open = await rowsIn(tx, 'pullRequests', { item: item.id, repository, branch, state: 'open' })
    .select('number')
    .executeTakeFirst();
  const number =
    pull.number ?? open?.number ?? (await nextNumber(tx, repositoryId(item.factory, repository)));
  const row = { ...pull, item: item.id, number };
  const saved = await tx
    .insertInto('pullRequests')
    .values(row)
    .onConflict((conflict) => conflict.columns(['item', 'repository', 'number']).doUpdateSet(row))
    .returningAll()
    .executeTakeFirstOrThrow();
  await storeListState(tx, item.id);
  return saved;
}

/** The end of an item's last open pull request withdraws its question, since no amend would follow an answer. */
export async function savePullRequestState(tx: Tx, pull: PullRequestRow): Promise<void> {
  const { item, head, state, base } = pull;
  await updatePullRequest(tx, pull, { head, state, base });
  if (state !== 'open' && !(await pullRequestsOfItem(tx, item)).some((one) => one.state === 'open'))
    await updateRows(tx, 'items', { id: item }, { question: null });
  await storeListState(tx, item);
}

export function saveChecks(db: Db, pull: PullRequestRow, checks: ChecksAtHead): Promise<void> {
  return updatePullRequest(db, pull, { checks: JSON.stringify(checks) });
}

export async function rereadPullRequest(db: Db, known: PullRequestRow): Promise<PullRequestRow> {
  const { item, repository, number } = known;
  return (await findRow(db, 'pullRequests', { item, repository, number })) ?? known;
}

/** A change of `state` goes through `savePullRequestState`, which keeps the work list right. */
export async function updatePullRequest(
  db: Db,
  { item, repository, number }: PullRequestRow,
  change: Partial<PullRequestRow>,
): Promise<void> {
  await updateRows(db, 'pullRequests', { item, repository, number }, change);
}

/** Stores what was published for the item's `revision`, unless the item has changed since. */
export async function savePublished(
  db: Db,
  { item, repository, number }: PullRequestRow,
  revision: number,
  published: Partial<Pick<PullRequestRow, 'comment' | 'status'>>,
): Promise<void> {
  await db
    .updateTable('pullRequests')
    .set(published)
    .where((where) => where.and({ item, repository, number }))
    .where((where) => where.exists(rowsIn(db, 'items', { id: item, revision }).select('id')))
    .execute();
}

export function pullRequestView(pull: PullRequestRow): PullRequest {
  const { repository, number, branch, base, head, state, title, url } = pull;
  const read = JSON.parse(pull.checks ?? 'null') as ChecksAtHead | null;
  const checks = read?.head === head ? read.checks : undefined;
  return {
    repository,
    number,
    branch,
    base,
    head,
    state,
    title,
    url: url ?? undefined,
    checks,
    checksOn: checks && read?.forge,
  };
}

async function nextNumber(tx: Tx, repository: string): Promise<number> {
  const { lastPull } = await tx
    .updateTable('repositories')
    .set((row) => ({ lastPull: row('lastPull', '+', 1) }))
    .where('id', '=', repository)
    .returning('lastPull')
    .executeTakeFirstOrThrow();
  return lastPull;
}

/** The factory's open pull requests whose item is open. */
function underReview(
  db: Db,
  factory: string,
): SelectQueryBuilder<Tables & { pull: PullRequestRow }, 'pull' | 'items', object> {
  return db
    .selectFrom('pullRequests as pull')
    .innerJoin('items', 'items.id', 'pull.item')
    .where((row) => row.and({ 'pull.state': 'open', 'items.factory': factory, 'items.state': 'open' }));
}
