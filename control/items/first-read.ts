import { setTimeout as sleep } from 'node:timers/promises';
import pMap from 'p-map';
import { readAndStore } from '../repositories/governing.ts';
import { ifReadable } from '../repositories/unreadable.ts';
import type { Services } from '../services.ts';
import { allRepositories } from '../store/repositories.ts';
import type { RepositoryRow } from '../store/tables.ts';

const FETCHES_AT_ONCE = 8;
/** A forge that hangs must not keep an item from being made. */
const PATIENCE_MS = 5000;

const firstReads = new WeakMap<Services, Map<string, Promise<unknown>>>();

/**
 * Reads, once in a control plane's life, the repositories that new items' claims can hold. The records may have
 * just been restored, and no poll may yet have seen which numbers are in use: see `skipUsedNumbers`.
 */
export async function readBeforeFirstItem(
  services: Services,
  factory: string,
  own: RepositoryRow[],
): Promise<void> {
  const reads = firstReads.get(services) ?? new Map<string, Promise<unknown>>();
  firstReads.set(services, reads);
  const ids = new Set(own.map(({ id }) => id));
  const held = (await allRepositories(services.db, factory)).filter(
    ({ id, ignoresClaimScope, readAt }) =>
      readAt < services.startedAt && (ids.has(id) || ignoresClaimScope === 0),
  );
  const readOnce = (repository: RepositoryRow): Promise<unknown> => {
    const read =
      reads.get(repository.id) ??
      Promise.race([ifReadable(services, readAndStore(services, repository)), patience()]).catch(() => null);
    reads.set(repository.id, read);
    return read;
  };
  await Promise.race([pMap(held, readOnce, { concurrency: FETCHES_AT_ONCE }), patience()]);
}

function patience(): Promise<void> {
  return sleep(PATIENCE_MS, undefined, { ref: false });
}
