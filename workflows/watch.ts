import type { WatchOrder } from '../shared/temporal/contracts.ts';
import { control } from './control.ts';

/** Started by a repository's Schedule, or by a webhook. It notices pushes, conflicts and merges, and signals the items concerned. */
export function watch(order: WatchOrder): Promise<number> {
  return control.watchRepository(order);
}
