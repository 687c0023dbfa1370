import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { paths } from '../../supervisor/sandboxes/protocol.ts';
import { homeWithModel } from '../support/claude-home.ts';
import { COMMIT_AND_PUSH, CURRENT_PROGRAM, TestHome } from '../support/home.ts';
import { call, inTurns as scripted } from '../support/model.ts';
import { RELEASE, releasedProgram } from '../support/release.ts';
import { cpuDuring } from './cpu.ts';
import { largeRepository } from './large-repository.ts';
import { atMost, inTurns, median, ROUNDS, show, timeToVerdict } from './measure.ts';

const isolation = 'builtin:bubblewrap';

test('a checkpoint and a comment, on 50,000 files', async () => {
  const waits = scripted(call('Bash', { command: 'sleep 600', timeout: 600_000 }));
  const { home, model } = await homeWithModel(waits, { runner: { isolation, checkpointSeconds: 6 } });
  await home.dev();
  const item = await home.item(await largeRepository());
  await home.build(item);
  await expect.poll(() => model.requests.length).toBe(1);
  const sandboxes = join(home.jobs()[0]!, 'sandboxes');
  const build = readdirSync(sandboxes).find((name) => name.startsWith('build'))!;
  const file = join(sandboxes, build, paths.work, (await home.show(item)).repository, 'source/7/700.txt');
  const stored = async () => (await home.show(item)).patches?.[0]?.bytes ?? 0;

  const [cpu, sent, waited]: number[][] = [[], [], []];
  // The first round begins at no known point of the interval.
  for (let round = 0; round <= ROUNDS; round++) {
    const before = await stored();
    const ms = await cpuDuring(home.supervisors()[0]!.pid, async () => {
      appendFileSync(file, `round ${round}\n`);
      await expect.poll(stored).toBeGreaterThan(before);
    });
    if (round > 0) cpu!.push(ms);
    sent!.push((await stored()) - before);
  }
  for (let round = 1; round <= ROUNDS; round++) {
    await sleep((1000 * round) / ROUNDS);
    const postedAt = Date.now();
    await home
      .api()
      .call('POST /v1/items/:item/comments', { params: { item }, body: { body: `Note ${round}` } });
    const times = () => home.jobFile('runner.log').match(/^\S+(?= Sent the agent)/gm) ?? [];
    await expect.poll(times).toHaveLength(round);
    waited!.push(Date.parse(times().at(-1)!) - postedAt);
  }

  atMost(1, 'a checkpoint of one changed file, CPU of the host', median(cpu!) / 1000, 's');
  atMost(100, 'the most that one sent', Math.max(...sent!) / 1000, 'kB');
  atMost(2, "from a comment to the agent's input, at worst", Math.max(...waited!) / 1000, 's');
});

test(`a short claim on 50,000 files, against ${RELEASE}`, async () => {
  const contestant = async (program: string) => {
    const home = new TestHome({ runner: { isolation, command: COMMIT_AND_PUSH } });
    home.program = program;
    await home.dev();
    const { name } = await home.json('repo', 'add', (await largeRepository()).folder);
    return async () => {
      const { item } = await home.json('work', 'create', '--repo', name, '--title', 'A change');
      return timeToVerdict(home, 'work', 'build', '--item', item, '--wait');
    };
  };
  const ms = await inTurns(ROUNDS, {
    released: await contestant(await releasedProgram()),
    current: await contestant(CURRENT_PROGRAM),
  });
  show('a short claim on 50,000 files', ms.current / 1000, 's');
  atMost(1.05, `this code / ${RELEASE}`, ms.current / ms.released, 'times');
});
