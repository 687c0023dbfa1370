import type { Forge, ReviewComment } from '../forges/forge.ts';
import { membersAmong } from '../repositories/member-accounts.ts';
import type { Db } from '../store/database.ts';
import type { NewRequest } from '../store/requests.ts';

/** Turns members' comments into requests. Anyone else's are dropped here, so they reach no record and no prompt. */
export async function requestsOfMembers(
  db: Db,
  forge: Forge,
  factory: string,
  comments: ReviewComment[],
): Promise<Omit<NewRequest, 'starts'>[]> {
  return Array.from(await membersAmong(db, forge, factory, comments), ([{ id, text }, member]) => ({
    id,
    kind: 'comment' as const,
    author: member.name,
    member: member.id,
    text,
  }));
}
