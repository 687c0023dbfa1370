/** A forge gives a freed login to whoever takes it next, so a member is also held to the account that first had it. */
import type { Author } from '../forges/author.ts';
import type { Forge } from '../forges/forge.ts';
import type { Services } from '../services.ts';
import type { Db } from '../store/database.ts';
import { membersWithAccounts, saveAccount } from '../store/member-accounts.ts';
import type { MemberRow, RepositoryRow } from '../store/tables.ts';

/** Asks the repository's forge for the account of each member who has a login there and no known account. */
export async function learnAccounts({ db, forges }: Services, repository: RepositoryRow): Promise<void> {
  const forge = forges.of(repository);
  for (const member of await membersWithAccounts(db, repository.factory, forge.name)) {
    const login = forge.loginOf(member);
    const account = member.account === null && login && (await forge.accountOf(repository, login));
    if (account) await saveAccount(db, { member: member.id, forge: forge.name, account });
  }
}

/** The factory's members among these authors. An account that the forge hides is learnt from what it writes. */
export async function membersAmong<One extends Author>(
  db: Db,
  forge: Forge,
  factory: string,
  authors: One[],
): Promise<Map<One, MemberRow>> {
  const members = await membersWithAccounts(db, factory, forge.name);
  const byLogin = new Map(members.map((member) => [forge.loginOf(member)?.toLowerCase(), member]));
  const found = new Map<One, MemberRow>();
  for (const author of authors) {
    const member = author.login && byLogin.get(author.login.toLowerCase());
    if (!member || author.account === undefined) continue;
    if (member.account === null) {
      member.account = author.account;
      await saveAccount(db, { member: member.id, forge: forge.name, account: author.account });
    }
    if (member.account === author.account) found.set(author, member);
  }
  return found;
}
