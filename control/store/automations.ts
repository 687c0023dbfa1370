import { DEFAULT_SWITCHES, type Automation, type Switches } from '../../shared/schemas/automations.ts';
import type { Db, Tx } from './database.ts';
import { flag } from './values.ts';

export async function readSwitches(db: Db, factory: string): Promise<Switches> {
  const rows = await db.selectFrom('switches').selectAll().where('factory', '=', factory).execute();
  return {
    ...DEFAULT_SWITCHES,
    ...Object.fromEntries(rows.map((row) => [row.automation, row.enabled === 1])),
  };
}

export async function saveSwitch(
  tx: Tx,
  factory: string,
  automation: Automation,
  on: boolean,
): Promise<void> {
  const enabled = flag(on);
  await tx
    .insertInto('switches')
    .values({ factory, automation, enabled })
    .onConflict((conflict) => conflict.columns(['factory', 'automation']).doUpdateSet({ enabled }))
    .execute();
}
