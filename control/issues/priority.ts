import { editItem } from '../backlog/edit.ts';
import type { ChangedIssue } from '../forges/forge.ts';
import { changeItem, type Services } from '../services.ts';
import { openItemOfIssue } from '../store/issues.ts';
import { readItem, updateItem } from '../store/items.ts';
import { priorityOfLabels } from '../store/new-items.ts';
import type { RepositoryRow } from '../store/tables.ts';

/** Follows a change of an issue's priority label. A priority that a member has set since stands until the next change. */
export async function readPriority(
  services: Services,
  repository: RepositoryRow,
  { number, labels }: ChangedIssue,
): Promise<void> {
  const id = await openItemOfIssue(services.db, repository, number);
  const priority = priorityOfLabels(labels);
  if (!id || priority === ((await readItem(services.db, id)).labelPriority ?? 'normal')) return;
  await changeItem(services, id, async (tx, item) => {
    if (item.state !== 'open') return;
    await updateItem(tx, id, { labelPriority: priority });
    await editItem(tx, item, { priority }, { by: `A label on issue ${number}`, member: null });
  });
}
