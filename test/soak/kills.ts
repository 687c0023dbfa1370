import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';

export interface Victim {
  name: string;
  part: { kill(): unknown; start(): Promise<void> };
  /** The longest that it runs between two kills. */
  upSeconds: number;
}

const MAX_DOWN_MS = 8000;

/**
 * Kills and restarts each victim on a schedule of its own, so that outages overlap, until `signal` aborts.
 * Resolves to the number of kills by name, once every victim is running again.
 */
export async function killOnSchedule(victims: Victim[], seed: number, signal: AbortSignal) {
  const kills: Record<string, number> = {};
  await Promise.all(
    victims.map(async ({ name, part, upSeconds }, index) => {
      const turn = fc.noBias(fc.record({ upMs: fc.nat(upSeconds * 1000), downMs: fc.nat(MAX_DOWN_MS) }));
      for (const { upMs, downMs } of fc.sample(turn, { seed: seed * 100 + index, numRuns: 1000 })) {
        await sleep(upMs, undefined, { signal }).catch(() => {});
        if (signal.aborted) return;
        await part.kill();
        kills[name] = (kills[name] ?? 0) + 1;
        await sleep(downMs);
        await startAgain(part);
      }
    }),
  );
  return kills;
}

/** As a service manager would: a part may refuse to start while one that it needs is down. */
async function startAgain(part: Victim['part'], triesLeft = 60): Promise<void> {
  try {
    await part.start();
  } catch (error) {
    if (triesLeft === 0) throw error;
    await sleep(1000);
    await startAgain(part, triesLeft - 1);
  }
}
