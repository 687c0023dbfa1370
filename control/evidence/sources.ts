import { Failure } from '../../shared/errors.ts';
import type { Governance } from '../forges/governance.ts';
import type { Services } from '../services.ts';
import { readRepository } from '../store/repositories.ts';
import type { RepositoryRow } from '../store/tables.ts';
import { proposedHeads, type Snapshot } from './snapshot.ts';

/** The validators that govern an item: at `commit`, or else at its default branch as last read. */
export async function readPolicy(
  services: Services,
  item: { factory: string; repository: string },
  commit?: string,
): Promise<Governance> {
  const repository = await readRepository(services.db, item.factory, item.repository);
  return fromMirror(services, repository, () =>
    services.mirrors.policy(repository, commit ?? repository.base),
  );
}

export async function readChanges(
  services: Services,
  snapshot: Snapshot,
): Promise<{ repository: string; paths: string[] }[]> {
  return Promise.all(
    proposedHeads(snapshot).map(async ({ repository: name, base, head }) => {
      const repository = await readRepository(services.db, snapshot.item.factory, name);
      const paths = await fromMirror(services, repository, () =>
        services.mirrors.changedPaths(repository, base, head),
      );
      return { repository: name, paths };
    }),
  );
}

export async function readChangedPaths(services: Services, snapshot: Snapshot): Promise<string[]> {
  return (await readChanges(services, snapshot)).flatMap(({ paths }) => paths);
}

/** Fetches only when the mirror cannot answer, as when another control plane stored the commit. */
async function fromMirror<Answer>(
  { forge }: Services,
  repository: RepositoryRow,
  ask: () => Promise<Answer>,
): Promise<Answer> {
  try {
    return await ask();
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    await forge.branches(repository);
    return ask();
  }
}
