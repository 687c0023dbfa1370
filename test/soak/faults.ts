import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';

export interface Victim {
  name: string;
  part: { kill(): unknown; start(): unknown; signal(name: NodeJS.Signals): void };
  /** The longest that it runs between two faults. */
  upSeconds: number;
  /** It is only ever frozen, so that its memory can be watched over the whole run. */
  isNeverKilled?: boolean;
  /** When its last fault ended, and `Infinity` during one. */
  upSince?: number;
}

/**
 * Kills or freezes each victim on a schedule of its own, so that outages overlap, until `signal` aborts. Resolves to
 * the number of each fault, once every victim is running again.
 */
export async function faultsOnSchedule(
  victims: Victim[],
  seed: number,
  maxDownMs: number,
  signal: AbortSignal,
) {
  const counts: Record<string, { kills: number; freezes: number }> = {};
  await Promise.all(
    victims.map(async (victim, index) => {
      const { name, part, upSeconds, isNeverKilled } = victim;
      const count = (counts[name] ??= { kills: 0, freezes: 0 });
      const turn = fc.noBias(
        fc.record({
          upMs: fc.nat(Math.round(upSeconds * 1000)),
          downMs: fc.nat(maxDownMs),
          freezes: fc.boolean(),
        }),
      );
      for (const { upMs, downMs, freezes } of fc.sample(turn, { seed: seed * 100 + index, numRuns: 1000 })) {
        await sleep(upMs, undefined, { signal }).catch(() => {});
        if (signal.aborted) return;
        victim.upSince = Infinity;
        if (freezes || isNeverKilled) {
          part.signal('SIGSTOP');
          await sleep(downMs);
          part.signal('SIGCONT');
          count.freezes++;
        } else {
          await part.kill();
          await sleep(downMs / 2);
          await startAgain(part);
          count.kills++;
        }
        victim.upSince = Date.now();
      }
    }),
  );
  return counts;
}

/** As a service manager would: a part may refuse to start while one that it needs is down. */
export async function startAgain(part: Victim['part'], triesLeft = 60): Promise<void> {
  try {
    await part.start();
  } catch (error) {
    if (triesLeft === 0) throw error;
    await sleep(1000);
    await startAgain(part, triesLeft - 1);
  }
}
