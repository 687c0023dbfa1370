import pMap from 'p-map';
import { headsOf, candidateOf } from '../../shared/claims/candidate.ts';
import { MAX_BATCH_ITEMS } from '../../shared/limits.ts';
import type { Batch, ListedItem } from '../../shared/schemas/work-list.ts';
import { assess } from '../evidence/assess.ts';
import { listedWithBehind } from '../items/against-base.ts';
import type { Services } from '../services.ts';
import { headsOfItem } from '../store/heads.ts';
import { itemId } from '../store/items.ts';
import type { Page } from '../store/paging.ts';
import { countItems, listItems, noSuchBatch } from '../store/work-list.ts';

const EVALUATIONS_AT_ONCE = 4;

export async function readList(
  services: Services,
  factory: string,
  query: Parameters<typeof listItems>[2],
): Promise<Page<ListedItem>> {
  const page = await listItems(services.db, factory, query);
  // Evaluating an item stores the cause that an older version did not.
  const unexplained = page.entries.filter(
    ({ cause }) => cause?.kind === 'checks-failed' && cause.text === '',
  );
  await pMap(unexplained, ({ item }) => assess(services, itemId({ factory, item })), {
    concurrency: EVALUATIONS_AT_ONCE,
  });
  const { entries, next } = unexplained.length > 0 ? await listItems(services.db, factory, query) : page;
  return { entries: await listedWithBehind(services, factory, entries), next };
}

export async function readBatch({ db }: Services, factory: string, batch: string): Promise<Batch> {
  const scope = { search: '', batch };
  const { entries } = await listItems(db, factory, { ...scope, state: 'all', limit: MAX_BATCH_ITEMS });
  const first = entries.at(-1);
  if (!first) throw noSuchBatch(batch);
  const items: Batch['items'] = [];
  for (const entry of entries.reverse()) {
    const isReady = entry.listState === 'needs-person' && entry.verdict === 'pass' && !entry.cause;
    const heads = isReady && (await headsOfItem(db, itemId({ factory, ...entry })));
    items.push(heads ? { ...entry, heads: headsOf(candidateOf(heads)) } : entry);
  }
  return { batch, title: first.title, counts: await countItems(db, factory, scope), items };
}
