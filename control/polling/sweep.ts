import { reviewBudgets } from '../claims/holds.ts';
import { releaseAbandoned } from '../claims/release-abandoned.ts';
import type { FactoryFilter } from '../namespaces.ts';
import { noteOfflineRunners } from '../notifications/offline-runners.ts';
import type { Services } from '../services.ts';

/** Does what no workflow is left to do. Returns how many claims it released. It is safe to run twice at once. */
export async function sweep(services: Services, isServed: FactoryFilter): Promise<number> {
  const [released] = await Promise.all([
    releaseAbandoned(services, isServed),
    noteOfflineRunners(services, isServed),
    reviewBudgets(services, isServed),
  ]);
  return released;
}
