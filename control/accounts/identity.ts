import { Refusal } from '../../shared/errors.ts';
import type { Permission } from '../../shared/schemas/accounts.ts';
import type { Recorder } from '../../shared/schemas/evidence.ts';
import { keyView, type StoredKey } from '../store/keys.ts';
import type { Authority } from '../store/members.ts';

/** The name under which a key's actions are shown. */
export function nameOf(key: StoredKey): string {
  return key.memberName ?? key.name;
}

export function authorityOf(key: StoredKey): Authority {
  return { by: nameOf(key), member: key.member };
}

export function requirePermissions(key: StoredKey, needed: Permission[]): void {
  const lacking = needed.find((permission) => !keyView(key).permissions.includes(permission));
  if (lacking)
    throw new Refusal(
      403,
      'forbidden',
      `This ${key.kind} key lacks the permission ${lacking}. Use a key that has it.`,
    );
}

/** The recorder that a key counts as on an item's routes. A runner records through its claim's routes instead. */
export function recorderOf({ kind }: StoredKey): Exclude<Recorder, 'runner'> {
  if (kind === 'member') return 'person';
  if (kind === 'ci' || kind === 'item') return kind;
  throw new Refusal(
    403,
    'forbidden',
    `This ${kind} key cannot record on an item. Use a member's or a CI key.`,
  );
}
