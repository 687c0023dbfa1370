import { DEFAULT_SWITCHES, type Automations } from '../../shared/schemas/automations.ts';
import type { Db, Tx } from './database.ts';

export async function readAutomations(db: Db, factory: string): Promise<Automations> {
  const row = await db
    .selectFrom('factories')
    .select('automations')
    .where('slug', '=', factory)
    .executeTakeFirst();
  const stored = JSON.parse(row?.automations ?? '{}') as Partial<Automations>;
  return { switches: { ...DEFAULT_SWITCHES, ...stored.switches }, costCapUsd: stored.costCapUsd ?? null };
}

export async function saveAutomations(tx: Tx, factory: string, automations: Automations): Promise<void> {
  await tx
    .updateTable('factories')
    .set({ automations: JSON.stringify(automations) })
    .where('slug', '=', factory)
    .execute();
}
