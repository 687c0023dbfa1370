import { hostOf, isOnline } from '../../shared/claims/host-status.ts';
import { Refusal } from '../../shared/errors.ts';
import type { Host, HostReport } from '../../shared/schemas/hosts.ts';
import type { Db, Tx } from './database.ts';
import { readPage, type Page, type PageRequest } from './paging.ts';
import { deleteRows, upsert, rowsIn } from './rows.ts';
import type { HostRow, Time } from './tables.ts';

/** A host's name belongs to the host key that first used it. The factory must be locked. */
export async function saveCheckIn(tx: Tx, host: HostRow): Promise<void> {
  const { factory, name, publicKey } = host;
  const known = await rowsIn(tx, 'hosts', { factory, name }).select('publicKey').executeTakeFirst();
  if (known && known.publicKey !== publicKey) {
    throw new Refusal(
      409,
      'host_name_taken',
      `The runner name "${name}" belongs to another host key. Set another runner.name, or free it with "outerlayer runner remove".`,
    );
  }
  await upsert(tx, 'hosts', ['factory', 'name'], host);
}

export function listHosts(db: Db, factory: string, page: PageRequest): Promise<Page<Host>> {
  const hosts = db.selectFrom('hosts').selectAll().where('factory', '=', factory);
  return readPage(hosts, { column: 'name', type: 'text' }, page, hostView);
}

/** Returns whether there was one. */
export async function removeHost(tx: Tx, factory: string, name: string): Promise<boolean> {
  return (await deleteRows(tx, 'hosts', { factory, name })) > 0;
}

/** The factory's runners that have checked in lately. */
export async function onlineHosts(db: Db, factory: string): Promise<Host[]> {
  const rows = await db.selectFrom('hosts').selectAll().where('factory', '=', factory).execute();
  return rows.map(hostView).filter(isOnline);
}

/** The runners of every factory whose last check-in is older than `time`. */
export async function hostsSilentSince(db: Db, time: Time): Promise<{ factory: string; host: Host }[]> {
  const rows = await db.selectFrom('hosts').selectAll().where('seenAt', '<', time).execute();
  return rows.map((row) => ({ factory: row.factory, host: hostView(row) }));
}

export function hostView({ report, seenAt }: HostRow): Host {
  return hostOf(JSON.parse(report) as HostReport, seenAt, Date.now());
}
