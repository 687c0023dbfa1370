import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { gate, TestHome } from '../support/home.ts';
import { atMost, inTurns, timed } from './measure.ts';

const STARTED = 2;

test("from a killed runner's restart to the attached step", async () => {
  const home = new TestHome({ runner: { command: gate('never') } });
  await home.dev('--no-runner');
  let runner = await home.runner();
  await home.build(await home.item(TestRepository.bare()));
  await home.printed('at never');
  const claim = (await home.temporal()).workflow.getHandle('claim/local/1/1');
  const runningAttempt = async () => {
    const [activity] = (await claim.describe()).raw.pendingActivities!;
    return activity?.state === STARTED ? activity.attempt! : 0;
  };

  const { restart } = await inTurns(7, {
    restart: async () => {
      // Temporal counts an attempt as started a moment before the runner has stored its token.
      await sleep(1000);
      const before = await runningAttempt();
      await runner.stop('SIGKILL');
      return timed(async () => {
        runner = await home.runner();
        await expect.poll(runningAttempt, { interval: 20 }).toBeGreaterThan(before);
      });
    },
  });

  atMost(5, "from a killed runner's restart to the attached step", restart / 1000, 's');
});
