import { Refusal } from '../../shared/errors.ts';
import type { Db, Tx } from './database.ts';
import type { HostRow } from './tables.ts';

/** A host's name stays with the key that first used it, until that key is revoked. */
export async function saveCheckIn(tx: Tx, host: HostRow): Promise<void> {
  const holder = await keyOfHost(tx, host.factory, host.name);
  if (holder !== undefined && holder !== host.apiKey) {
    throw new Refusal(
      409,
      'host_name_taken',
      `The runner name "${host.name}" belongs to the key ${holder}. Set another runner.name, or revoke that key.`,
    );
  }
  await tx
    .insertInto('hosts')
    .values(host)
    .onConflict((conflict) => conflict.columns(['factory', 'name']).doUpdateSet(host))
    .execute();
}

/** The id of the host's key, unless that is revoked. */
export async function keyOfHost(db: Db, factory: string, name: string): Promise<string | undefined> {
  const host = await db
    .selectFrom('hosts')
    .innerJoin('apiKeys', 'apiKeys.id', 'hosts.apiKey')
    .select('hosts.apiKey')
    .where('hosts.factory', '=', factory)
    .where('hosts.name', '=', name)
    .where('apiKeys.revokedAt', 'is', null)
    .executeTakeFirst();
  return host?.apiKey;
}
