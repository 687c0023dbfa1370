import { readCriteria } from '../../../shared/documents/criteria/read-criteria.ts';
import { authorityOf, requirePermissions } from '../../accounts/identity.ts';
import { createItem, permissionsFor, refuseOverrides } from '../../backlog/create.ts';
import { editItem } from '../../backlog/edit.ts';
import { readList } from '../../backlog/list.ts';
import { assess, evidenceOf, type Sources } from '../../evidence/assess.ts';
import { readItemRecords } from '../../evidence/item-records.ts';
import { readPolicy } from '../../evidence/sources.ts';
import { withBehind } from '../../items/against-base.ts';
import { draftItem } from '../../items/draft.ts';
import { itemUrl } from '../../items/url.ts';
import { itemView } from '../../evidence/views.ts';
import type { Item } from '../../../shared/schemas/items.ts';
import type { Services } from '../../services.ts';
import type { Tx } from '../../store/database.ts';
import { saveVerdict } from '../../store/items.ts';
import { readVersion } from '../../store/item-version.ts';
import type { ItemRow } from '../../store/tables.ts';
import { countItems } from '../../store/work-list.ts';
import type { Handlers } from '../handler.ts';
import { ifReadable } from '../../repositories/unreadable.ts';

export const itemHandlers: Handlers<
  | 'POST /v1/items'
  | 'GET /v1/items'
  | 'GET /v1/item-counts'
  | 'GET /v1/items/:item'
  | 'PATCH /v1/items/:item'
  | 'POST /v1/criteria/preview'
  | 'GET /v1/items/:item/version'
> = {
  'POST /v1/items': async ({ services, key, factory, body }) => {
    requirePermissions(key, permissionsFor(body));
    refuseOverrides(services, body);
    const draft = await draftItem(services, factory, body);
    const { repository } = draft;
    const policy = await ifReadable(services, readPolicy(services, { factory, repository }));
    return async (tx) => {
      const item = await createItem(tx, factory, draft, authorityOf(key));
      return evaluated(services, tx, item, { policy, changedPaths: [], checkChanges: [] });
    };
  },

  'GET /v1/items': ({ services, factory, query }) => readList(services, factory, query),

  'GET /v1/item-counts': ({ services, factory, query }) => countItems(services.db, factory, query),

  'GET /v1/items/:item': async ({ services, factory, item }) =>
    withBehind(services, factory, await itemView(services.db, await assess(services, item.id))),

  'PATCH /v1/items/:item': async ({ services, key, item: known, body }) => {
    if (body.autoMerge) requirePermissions(key, ['pulls.merge']);
    const { sources } = await assess(services, known.id);
    return async (tx, { item }) => {
      await editItem(tx, item, body, authorityOf(key));
      return evaluated(services, tx, item, sources);
    };
  },

  'POST /v1/criteria/preview': async ({ body }) => {
    const read = readCriteria(body.text, 'form');
    return 'value' in read
      ? { criteria: read.value, problems: [] }
      : { criteria: [], problems: read.problems };
  },

  'GET /v1/items/:item/version': ({ services, item }) => readVersion(services.db, item),
};

/** The item as the transaction has left it. */
async function evaluated(services: Services, tx: Tx, item: ItemRow, sources: Sources): Promise<Item> {
  const records = await readItemRecords(tx, item.id);
  const evidence = evidenceOf(records, sources);
  await saveVerdict(tx, item, evidence);
  return itemView(tx, { records, evidence, url: itemUrl(services, item) });
}
