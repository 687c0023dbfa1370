import { Refusal } from '../../shared/errors.ts';
import { MAX_BATCH_ITEMS } from '../../shared/limits.ts';
import { compileGlob } from '../../shared/policy/glob.ts';
import type { Permission } from '../../shared/schemas/accounts.ts';
import type { BatchOrder, CommonOrder } from '../../shared/schemas/item-order.ts';
import { readBeforeFirstItem } from '../items/first-read.ts';
import type { Services } from '../services.ts';
import type { Db, Tx } from '../store/database.ts';
import { readLastItem } from '../store/factories.ts';
import { insertFirstBuilds, insertItems, type NewItem } from '../store/new-items.ts';
import type { Authority } from '../store/members.ts';
import { allRepositories } from '../store/repositories.ts';
import type { ItemRow, RepositoryRow } from '../store/tables.ts';

/** An order whose text is settled, for one repository. */
export type Draft = CommonOrder & Omit<NewItem, 'autoMerge'>;

export function permissionsFor({ build, autoMerge }: Pick<CommonOrder, 'build' | 'autoMerge'>): Permission[] {
  return [
    'items.write',
    ...(build ? ['builds.request' as const] : []),
    ...(autoMerge ? ['pulls.merge' as const] : []),
  ];
}

export function refuseOverrides({ embedded }: Services, { overrides }: Pick<CommonOrder, 'overrides'>): void {
  if (embedded || Object.keys(overrides).length === 0) return;
  throw new Refusal(
    400,
    'embedded_only',
    "Only the embedded stack takes a command, isolation or image with an item. Set them in each runner's config.json.",
  );
}

/** The factory must be locked, as for the next. */
export async function createItem(tx: Tx, factory: string, draft: Draft, maker: Authority): Promise<ItemRow> {
  const [item] = await createItems(tx, factory, draft, [draft.repository], maker);
  return item as ItemRow;
}

/** A batch is named for its first item. */
export async function createBatch(
  tx: Tx,
  factory: string,
  { each: _glob, ...order }: BatchOrder & Pick<NewItem, 'schedule'>,
  repositories: string[],
  maker: Authority,
): Promise<{ batch: string; items: number[] }> {
  const batch = `b${(await readLastItem(tx, factory)) + 1}`;
  const items = await createItems(tx, factory, { ...order, alone: true, batch }, repositories, maker);
  return { batch, items: items.map(({ number }) => number) };
}

async function createItems(
  tx: Tx,
  factory: string,
  { build, choices, autoMerge, ...draft }: Omit<Draft, 'repository'>,
  repositories: string[],
  maker: Authority,
): Promise<ItemRow[]> {
  const items = await insertItems(
    tx,
    factory,
    { ...draft, autoMerge: autoMerge ? maker : undefined },
    repositories,
  );
  if (build) await insertFirstBuilds(tx, items, maker, choices);
  return items;
}

/** The names of a batch's repositories, once they have been read. */
export async function prepareBatch(services: Services, factory: string, glob: string): Promise<string[]> {
  const repositories = await repositoriesMatching(services.db, factory, glob);
  await readBeforeFirstItem(services, factory, repositories);
  return repositories.map(({ name }) => name);
}

/** A glob with no slash is matched against the name without its owner. */
export async function repositoriesMatching(db: Db, factory: string, glob: string): Promise<RepositoryRow[]> {
  const matches = compileGlob((glob.includes('/') ? glob : `*/${glob}`).toLowerCase());
  const found = (await allRepositories(db, factory)).filter(({ name }) => matches(name.toLowerCase()));
  if (found.length === 0) {
    const advice = /[{[!,]/.test(glob)
      ? 'Only "*" and "?" are special.'
      : '"outerlayer repo list" shows their names.';
    throw new Refusal(400, 'no_match', `No linked repository matches "${glob}". ${advice}`);
  }
  if (found.length <= MAX_BATCH_ITEMS) return found;
  throw new Refusal(
    400,
    'batch_too_large',
    `"${glob}" matches ${found.length} repositories, and a batch takes ${MAX_BATCH_ITEMS}. Make several batches.`,
  );
}
