import { sql } from 'kysely';
import type { Db } from './database.ts';
import { selectKey, type Credential, type StoredKey } from './keys.ts';
import type { ClaimRow } from './tables.ts';

export interface Caller {
  key: StoredKey;
  /** An item key's own claim, or else the one that was asked for. */
  claim: ClaimRow | undefined;
  /** Whether that claim's host checks in with this key. */
  isHost: boolean;
}

const HOST_KEY = sql<string | null>`(select api_key from hosts
  where name = claims.host and factory = (select factory from items where id = claims.item))`;

/** Every request reads this, so it is one query. It also finds a revoked key. */
export async function findCaller(
  db: Db,
  credential: Credential,
  claimId?: string,
): Promise<Caller | undefined> {
  const row = await db
    .selectFrom(selectKey(db, credential).as('key'))
    .leftJoin('claims', (join) =>
      join.on('claims.id', '=', sql<string>`coalesce(key.claim, ${claimId ?? null})`),
    )
    .selectAll('claims')
    .select(['hash', 'kind', 'name', 'factory', 'member', 'memberName', 'claim', 'permissions', 'revokedAt'])
    .select(['key.id as keyId', 'key.createdAt as keyCreatedAt', HOST_KEY.as('hostKey')])
    .executeTakeFirst();
  if (!row) return undefined;
  const { keyId: id, keyCreatedAt: createdAt, hostKey, ...columns } = row;
  const { hash, kind, name, factory, member, memberName, claim, permissions, revokedAt, ...ofClaim } =
    columns;
  return {
    key: { id, createdAt, hash, kind, name, factory, member, memberName, claim, permissions, revokedAt },
    claim: ofClaim.id === null ? undefined : (ofClaim as ClaimRow),
    isHost: hostKey === id,
  };
}
