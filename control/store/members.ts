import { Refusal } from '../../shared/errors.ts';
import type { Member, Permission } from '../../shared/schemas/accounts.ts';
import type { Db, Tx } from './database.ts';
import { revokeKeys } from './keys.ts';
import { readPage, type Page, type PageRequest } from './paging.ts';
import { findRow, rowsIn } from './rows.ts';
import type { MemberRow } from './tables.ts';
import { newId } from './values.ts';

/** The member with whose rights something is done later, while they are away. */
export interface Authority {
  by: string;
  /** Their id. */
  member: string | null;
}

export async function insertMember(tx: Tx, factory: string, member: Member): Promise<MemberRow> {
  if (await findMember(tx, factory, member.name)) {
    throw new Refusal(409, 'member_exists', `"${member.name}" is a member already. Choose another name.`);
  }
  const row = { ...member, id: newId(), factory, github: member.github ?? null, gitea: member.gitea ?? null };
  await tx.insertInto('members').values(row).execute();
  return row;
}

export function findMember(db: Db, factory: string, name: string): Promise<MemberRow | undefined> {
  return findRow(db, 'members', { factory, name });
}

export async function readMember(db: Db, factory: string, name: string): Promise<MemberRow> {
  const member = await findMember(db, factory, name);
  if (member) return member;
  throw new Refusal(404, 'not_found', `The factory has no member "${name}". Check the name.`);
}

/** Looks up by id, so that a later member with the same name inherits nothing. */
export async function isMember(db: Db, id: string | null): Promise<boolean> {
  if (id === null) return false;
  return (await db.selectFrom('members').select('id').where('id', '=', id).executeTakeFirst()) !== undefined;
}

/** The first of the permissions that none of the member's keys has. A removed member has no key. */
export async function lostPermission(
  db: Db,
  { member }: Authority,
  needed: Permission[],
): Promise<Permission | undefined> {
  const keys =
    member === null
      ? []
      : await rowsIn(db, 'apiKeys', { member, claim: null, revokedAt: null }).select('permissions').execute();
  const held = keys.flatMap(({ permissions }) => JSON.parse(permissions) as Permission[]);
  return needed.find((permission) => !held.includes(permission));
}

export async function removeMember(tx: Tx, { id, factory, name }: MemberRow): Promise<void> {
  const otherAdmin = await rowsIn(tx, 'members', { factory, role: 'admin' })
    .select('id')
    .where('id', '!=', id)
    .executeTakeFirst();
  if (!otherAdmin) {
    throw new Refusal(409, 'last_admin', `"${name}" is the only administrator. Add another one first.`);
  }
  await revokeKeys(tx, { factory, member: id });
  await tx.deleteFrom('members').where('id', '=', id).execute();
}

export function listMembers(db: Db, factory: string, page: PageRequest): Promise<Page<Member>> {
  const members = db.selectFrom('members').selectAll().where('factory', '=', factory);
  return readPage(members, { column: 'name', type: 'text' }, page, ({ name, role, github, gitea }) => ({
    name,
    role,
    github: github ?? undefined,
    gitea: gitea ?? undefined,
  }));
}
