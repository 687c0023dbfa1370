import { Failure } from '../../shared/errors.ts';
import type { Reading } from '../forges/forge.ts';
import { readForge } from '../forges/read-forge.ts';
import { transact, type Services } from '../services.ts';
import { findGoverning } from '../store/governing.ts';
import { markUnreadable, saveBase } from '../store/repositories.ts';
import type { RepositoryRow } from '../store/tables.ts';
import { now } from '../store/values.ts';

/** Reads the factory's governing repository, if it has one. */
export async function readGoverning(services: Services, factory: string): Promise<Reading | undefined> {
  const repository = await findGoverning(services.db, factory);
  return repository && readAndStore(services, repository);
}

/** Stores the default branch's commit, or else that it cannot be read, and then throws. */
export async function readAndStore(services: Services, repository: RepositoryRow): Promise<Reading> {
  const startedAt = now();
  const reading = await readForge(services.forge, repository).catch(async (error: unknown) => {
    if (error instanceof Failure) await markUnreadable(services.db, repository, startedAt);
    throw error;
  });
  if (reading.base !== repository.base || repository.unreadable === 1)
    await transact(services, (tx) => saveBase(tx, repository, reading));
  return reading;
}
