import type { ClaimScope, KeyKind, Role } from '../../shared/schemas/accounts.ts';
import type { Json, Time } from './columns.ts';

export interface FactoryRow {
  slug: string;
  name: string;
  lastItem: number;
  /** Null until an administrator changes them. */
  automations: Json | null;
  /** The id of its governing repository. */
  governing: string | null;
  /** Which repositories a claim includes. Null means `all`. */
  claims: ClaimScope | null;
  dailyUsd: number | null;
  createdAt: Time;
}

export interface MemberRow {
  id: string;
  factory: string;
  name: string;
  role: Role;
  github: string | null;
  gitea: string | null;
}

export interface KeyRow {
  id: string;
  hash: string;
  kind: KeyKind;
  name: string;
  factory: string | null;
  member: string | null;
  claim: string | null;
  permissions: Json;
  createdAt: Time;
  revokedAt: Time | null;
}

export interface HostRow {
  factory: string;
  name: string;
  apiKey: string;
  publicKey: string;
  /** Its last `HostReport`. */
  report: Json;
  seenAt: Time;
}

export interface AccountTables {
  factories: FactoryRow;
  members: MemberRow;
  apiKeys: KeyRow;
  logins: { hash: string; kind: 'link' | 'browser'; apiKey: string; expiresAt: Time };
  hosts: HostRow;
}
