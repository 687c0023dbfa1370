import { expect, test } from 'vitest';
import { atMost, median, show } from '../bench/measure.ts';
import { hasPostgres } from '../support/postgres.ts';
import { hasS3 } from '../support/s3.ts';
import { isRoot } from '../support/system-programs.ts';
import { soak } from './soak.ts';

const REQUESTS = Number(process.env.SOAK_REQUESTS ?? 1000);
const SEED = Number(process.env.SOAK_SEED ?? 1);
/** Memory rises and falls with each collection, so a figure is the median over this many items. */
const SAMPLES = 40;

test(
  `${REQUESTS} requests, while every process is killed and frozen (seed ${SEED})`,
  async ({ task, onTestFinished }) => {
    // It takes over an hour, so a failed check is shown at once.
    let shown = 0;
    const showing = setInterval(() => {
      for (const { message } of task.result?.errors?.slice(shown) ?? [])
        process.stdout.write(`${++shown}. ${message}\n`);
    }, 1000);
    onTestFinished(() => clearInterval(showing));
    expect([hasPostgres(), hasS3(), isRoot()]).toEqual([true, true, true]);
    const { memory, ...counts } = await soak({
      requests: REQUESTS,
      isCluster: true,
      seed: SEED,
      upSeconds: 180,
      downSeconds: 15,
    });
    process.stdout.write(`${JSON.stringify(counts, null, 2)}\n`);
    for (const part of REQUESTS >= 200 ? (['plane', 'runner'] as const) : []) {
      const [early, late] = [memory.slice(100 - SAMPLES / 2, 100 + SAMPLES / 2), memory.slice(-SAMPLES)].map(
        (some) => median(some.map((one) => one[part])),
      );
      show(`the ${part}'s memory after 100 items`, early!, 'MB');
      show('and at the end', late!, 'MB');
      atMost(1.2, `the ${part}'s memory, end / after 100`, late! / early!, 'times');
    }
  },
  3 * 3_600_000,
);
