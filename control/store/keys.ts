import { randomBytes } from 'node:crypto';
import type { SelectQueryBuilder } from 'kysely';
import type { Key, KeyKind, Permission } from '../../shared/schemas/accounts.ts';
import type { Db, Tx } from './database.ts';
import { readPage, type Page, type PageRequest } from './paging.ts';
import type { KeyRow, MemberRow, Tables } from './tables.ts';
import { newId, now, sha256 } from './values.ts';

export type StoredKey = KeyRow & { memberName: string | null };

/** A key's secret, or the id of the key that a browser has logged in with. */
export type Credential = string | { id: string };

export interface NewKey {
  kind: KeyKind;
  name: string;
  permissions: Permission[];
  /** Absent for the server's administrator. */
  factory?: string;
  member?: MemberRow | undefined;
  claim?: string;
}

const PREFIXES: Record<KeyKind, string> = {
  admin: 'oladmin_',
  member: 'olmem_',
  ci: 'olci_',
  runner: 'olrun_',
  item: 'olitem_',
};

/** Only a hash of the secret is stored. SHA-256 is enough, since the secret is 256 random bits. */
export async function insertKey(tx: Tx, key: NewKey): Promise<Key & { secret: string }> {
  const secret = PREFIXES[key.kind] + randomBytes(32).toString('hex');
  const row = await tx
    .insertInto('apiKeys')
    .values({
      ...key,
      id: newId(),
      hash: sha256(secret),
      member: key.member?.id,
      permissions: JSON.stringify(key.permissions),
      createdAt: now(),
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  return { ...keyView({ ...row, memberName: key.member?.name ?? null }), secret };
}

/** Also finds a revoked key. */
export function findKey(db: Db, credential: Credential): Promise<StoredKey | undefined> {
  const [column, value] = keyMatch(credential);
  return selectKeys(db).where(column, '=', value).executeTakeFirst();
}

export function keyMatch(credential: Credential): ['hash' | 'id', string] {
  return typeof credential === 'string' ? ['hash', sha256(credential)] : ['id', credential.id];
}

/** Returns how many keys match, whether or not they were revoked before. */
export async function revokeKeys(
  tx: Tx,
  match: Partial<Record<'id' | 'factory' | 'member' | 'claim' | 'name', string>> & { kind?: KeyKind },
): Promise<number> {
  const { numUpdatedRows } = await tx
    .updateTable('apiKeys')
    .set((row) => ({ revokedAt: row.fn.coalesce('revokedAt', row.val(now())) }))
    .where((row) => row.and(match))
    .executeTakeFirstOrThrow();
  return Number(numUpdatedRows);
}

/** Leaves out item keys, which belong to their claims. */
export function listKeys(db: Db, factory: string, page: PageRequest): Promise<Page<Key>> {
  const keys = selectKeys(db)
    .where('factory', '=', factory)
    .where('claim', 'is', null)
    .where('revokedAt', 'is', null);
  return readPage(keys, { column: 'id', type: 'text' }, page, keyView);
}

export function keyView({ id, kind, name, memberName, permissions, createdAt }: StoredKey): Key {
  return {
    id,
    kind,
    name,
    member: memberName ?? undefined,
    permissions: JSON.parse(permissions) as Permission[],
    createdAt,
  };
}

function selectKeys(db: Db): SelectQueryBuilder<Tables, 'apiKeys', StoredKey> {
  return db
    .selectFrom('apiKeys')
    .selectAll()
    .select((key) =>
      key
        .selectFrom('members')
        .select('members.name')
        .whereRef('members.id', '=', 'apiKeys.member')
        .as('memberName'),
    );
}
