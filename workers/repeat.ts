import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';

export interface Chore {
  name: string;
  everyMs: number;
  run(): Promise<unknown>;
}

/** Runs a chore after each pause, until aborted. A failure is logged, and the next round goes ahead. */
export async function repeat(chore: Chore, signal: AbortSignal, log: Logger): Promise<void> {
  while (!signal.aborted) {
    try {
      await sleep(chore.everyMs, undefined, { signal });
      await chore.run();
    } catch (error) {
      if (!signal.aborted) log.warn({ err: error }, `${chore.name} failed`);
    }
  }
}
