import { sql } from 'kysely';
import type { Db } from './database.ts';
import { keyMatch, type Credential, type StoredKey } from './keys.ts';
import type { ClaimRow } from './tables.ts';

export interface Caller {
  key: StoredKey;
  /** An item key's own claim, or else the one that was asked for. */
  claim: ClaimRow | undefined;
  /** Whether that claim's host checks in with this key. */
  isHost: boolean;
}

type CallerRow = Omit<StoredKey, 'id' | 'createdAt'> & {
  keyId: string;
  keyCreatedAt: string;
  hostKey: string | null;
} & (ClaimRow | { id: null });

/** Every request reads this, so it is one query, and in plain SQL, which takes less time to build. It also finds a revoked key. */
export async function findCaller(
  db: Db,
  credential: Credential,
  claimId?: string,
): Promise<Caller | undefined> {
  const [column, value] = keyMatch(credential);
  const {
    rows: [row],
  } = await sql<CallerRow>`
    select claims.*, key.id as key_id, key.created_at as key_created_at, key.hash, key.kind, key.name, key.factory,
      key.member, key.claim, key.permissions, key.revoked_at,
      (select name from members where id = key.member) as member_name,
      (select api_key from hosts
        where name = claims.host and factory = (select factory from items where id = claims.item)) as host_key
    from api_keys as key left join claims on claims.id = coalesce(key.claim, ${claimId ?? null})
    where key.${sql.id(column)} = ${value}`.execute(db);
  if (!row) return undefined;
  const { keyId: id, keyCreatedAt: createdAt, hostKey, ...columns } = row;
  const { hash, kind, name, factory, member, memberName, claim, permissions, revokedAt, ...ofClaim } =
    columns;
  return {
    key: { id, createdAt, hash, kind, name, factory, member, memberName, claim, permissions, revokedAt },
    claim: ofClaim.id === null ? undefined : ofClaim,
    isHost: hostKey === id,
  };
}
