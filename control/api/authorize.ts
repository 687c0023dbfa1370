import type { Route } from '../../shared/api/route.ts';
import { Refusal } from '../../shared/errors.ts';
import type { Permission } from '../../shared/schemas/accounts.ts';
import { requirePermissions } from '../accounts/identity.ts';
import { findCaller, type Caller } from '../store/callers.ts';
import { findClaim, isLive } from '../store/claims.ts';
import type { Db } from '../store/database.ts';
import { findItem, itemId, readItem } from '../store/items.ts';
import { keyView, type Credential, type StoredKey } from '../store/keys.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';

/** The calling key, and the records that the path names and the key may act on. */
export interface Grant {
  key: StoredKey;
  factory?: string;
  item?: ItemRow;
  claim?: ClaimRow;
}

export interface Target {
  item?: number;
  claim?: string;
}

/** Decides whether the key may call the route at all. */
export async function authenticate(
  db: Db,
  credential: Credential,
  route: Route,
  claim?: string,
): Promise<Caller> {
  const caller = await findCaller(db, credential, claim);
  if (!caller) {
    throw new Refusal(
      401,
      'bad_key',
      'Expected "authorization: Bearer <key>" with a key of this server. Log in again.',
    );
  }
  const { key } = caller;
  if (key.claim !== null && !(caller.claim && isLive(caller.claim))) throw claimEnded(401);
  if (key.revokedAt !== null) throw new Refusal(401, 'key_revoked', 'The key was revoked. Get a new one.');
  requirePermissions(key, neededFor(key, route));
  return caller;
}

/**
 * Decides who may call what, for every route. Another factory's records are reported as not found. `locked` is the target's
 * item, if this transaction has just read it.
 */
export async function authorize(
  db: Db,
  credential: Credential,
  route: Route,
  target: Target,
  locked?: ItemRow,
): Promise<Grant> {
  const caller = await authenticate(db, credential, route, target.claim);
  const { key } = caller;
  const { factory } = key;
  if (factory === null) return { key };
  if (target.item !== undefined) {
    const id = itemId({ factory, item: target.item });
    if (key.claim !== null && caller.claim?.item !== id) {
      throw new Refusal(
        403,
        'wrong_item',
        `An item key acts on its own item alone, and that is not item ${target.item}.`,
      );
    }
    return { key, factory, ...(await itemTarget(db, locked ?? (await findItem(db, id)), target)) };
  }
  if (target.claim !== undefined)
    return { key, factory, ...(await heldClaim(db, caller, target.claim, route, locked)) };
  return { key, factory };
}

function neededFor(key: StoredKey, { permission, readOnlyMembers }: Route): Permission[] {
  const mayRead = readOnlyMembers && key.kind === 'member' && keyView(key).permissions.includes('items.read');
  return permission === 'any' || mayRead ? [] : [permission];
}

async function itemTarget(
  db: Db,
  item: ItemRow | undefined,
  target: Target,
): Promise<Pick<Grant, 'item' | 'claim'>> {
  if (!item) throw notFound(`item ${target.item}`);
  if (target.claim === undefined) return { item };
  const claim = await findClaim(db, target.claim);
  if (claim?.item !== item.id) throw notFound(`claim ${target.claim} of item ${target.item}`);
  return { item, claim };
}

async function heldClaim(
  db: Db,
  { key, claim, isHost }: Caller,
  id: string,
  { afterEnd }: Route,
  locked: ItemRow | undefined,
): Promise<Pick<Grant, 'item' | 'claim'>> {
  const item = claim && (locked ?? (await readItem(db, claim.item)));
  if (claim?.id !== id || item?.factory !== key.factory) throw notFound(`claim ${id}`);
  // A runner may have reserved a slot for a claim that ended before it started. It must hear "ended", not
  // "forbidden".
  if (claim.host === null && claim.endedAt !== null) throw claimEnded(409);
  if (!isHost) {
    throw new Refusal(
      403,
      'not_claim_holder',
      "Only the key of the claim's host may act on it, and this is another.",
    );
  }
  if (!isLive(claim) && !afterEnd) throw claimEnded(409);
  return { item, claim };
}

export function claimEnded(status: number): Refusal {
  return new Refusal(
    status,
    'claim_ended',
    'The claim has ended, or its key has expired. Ask for a new build.',
  );
}

export function notFound(what: string): Refusal {
  return new Refusal(404, 'not_found', `There is no ${what}. Check the name or number.`);
}
