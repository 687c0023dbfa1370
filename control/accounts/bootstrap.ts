import type { Tx } from '../store/database.ts';
import { insertFactory, lockFactory } from '../store/factories.ts';
import { findKey, insertKey, revokeKeys, type NewKey } from '../store/keys.ts';
import { findMember, insertMember } from '../store/members.ts';
import { permissionsOf } from './permissions.ts';

/** The secrets of the embedded stack. */
export interface LocalKeys {
  admin: string;
  member: string;
  runner: string;
}

const FACTORY = 'local';
const MEMBER = 'admin';
const KEY_NAME = 'embedded';

export async function bootstrapLocal(tx: Tx, known: LocalKeys | undefined): Promise<LocalKeys> {
  await insertFactory(tx, { name: FACTORY, slug: FACTORY });
  await lockFactory(tx, FACTORY);
  const member =
    (await findMember(tx, FACTORY, MEMBER)) ??
    (await insertMember(tx, FACTORY, { name: MEMBER, role: 'admin' }));
  return {
    admin: await keepOrReplace(tx, known?.admin, { kind: 'admin' }),
    member: await keepOrReplace(tx, known?.member, { kind: 'member', factory: FACTORY, member }),
    runner: await keepOrReplace(tx, known?.runner, { kind: 'runner', factory: FACTORY }),
  };
}

/** Returns the secret of the server's one administrator key. */
export async function replaceAdminKey(tx: Tx): Promise<string> {
  await revokeKeys(tx, { kind: 'admin' });
  return (await insertKey(tx, { kind: 'admin', name: 'server', permissions: permissionsOf('admin') })).secret;
}

/** A key whose secret was lost is revoked, which also frees its runner's name for the new one. */
async function keepOrReplace(
  tx: Tx,
  secret: string | undefined,
  key: Omit<NewKey, 'name' | 'permissions'>,
): Promise<string> {
  const { kind, factory, member } = key;
  if (secret !== undefined) {
    const stored = await findKey(tx, secret);
    if (stored?.revokedAt === null && stored.kind === kind) return secret;
  }
  await revokeKeys(tx, { kind, name: KEY_NAME, ...(factory && { factory }) });
  return (await insertKey(tx, { ...key, name: KEY_NAME, permissions: permissionsOf(kind, member?.role) }))
    .secret;
}
