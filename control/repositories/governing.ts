import { Failure } from '../../shared/errors.ts';
import type { RemoteState } from '../forges/forge.ts';
import { readRemote } from './read-remote.ts';
import { transact, type Services } from '../services.ts';
import { findGoverning } from '../store/governing.ts';
import { markUnreadable, saveBase } from '../store/repositories.ts';
import type { RepositoryRow } from '../store/tables.ts';
import { now } from '../store/values.ts';
import { skipUsedNumbers } from './used-numbers.ts';

/** Reads the factory's governing repository, if it has one. */
export async function readGoverning(services: Services, factory: string): Promise<RemoteState | undefined> {
  const repository = await findGoverning(services.db, factory);
  return repository && readAndStore(services, repository);
}

/**
 * Fetches the repository and stores its default branch's commit. On failure, it marks the repository unreadable
 * and rethrows.
 */
export async function readAndStore(services: Services, repository: RepositoryRow): Promise<RemoteState> {
  const startedAt = now();
  const remote = await readRemote(services, repository).catch(async (error: unknown) => {
    if (error instanceof Failure) await markUnreadable(services.db, repository, startedAt);
    throw error;
  });
  if (remote.base !== repository.base || repository.unreadable === 1)
    await transact(services, (tx) => saveBase(tx, repository, remote));
  await skipUsedNumbers(services.db, repository.factory, remote);
  return remote;
}
