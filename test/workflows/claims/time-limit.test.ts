import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { TestRepository } from '../../support/git.ts';
import { gate, TestHome } from '../../support/home.ts';

const TRANSCRIPT = new URL('../../supervisor/agents/claude/transcripts/main.jsonl', import.meta.url);

test('at the time limit a frozen supervisor ends with its work and sessions kept, and a command that ended in time is not late', async () => {
  const work = 'echo work > a.txt; mkdir -p ~/.claude/projects/p; cp main.jsonl ~/.claude/projects/p/s.jsonl';
  const command = `if [ -e main.jsonl ]; then ${work}; ${gate('never')}; else ${gate('go')}; fi`;
  const home = new TestHome({ runner: { command, timeLimitMinutes: 0.15, slots: 2 } });
  await home.dev('--no-runner');
  const runner = await home.runner();
  const late = await home.item(TestRepository.create({ 'main.jsonl': readFileSync(TRANSCRIPT) }));
  const punctual = await home.item(TestRepository.create());
  await home.build(late);
  await home.printed('at never');
  process.kill(home.supervisors()[0]!.pid, 'SIGSTOP');
  const claim = (await home.temporal()).workflow.getHandle((await home.build(punctual)).workflowId);
  await home.printed('at go');

  await runner.stop('SIGKILL');
  home.openGate('go');
  await expect
    .poll(async () => (await claim.describe()).raw.pendingActivities)
    .toContainEqual(
      expect.objectContaining({ activityType: expect.objectContaining({ name: 'stopCommand' }) }),
    );
  await home.runner();

  expect((await home.ended(punctual)).claims).toMatchObject([{ status: 'succeeded' }]);
  expect(await home.ended(late)).toMatchObject({
    claims: [
      { code: 'time_limit', reason: expect.stringMatching(/runner\.timeLimitMinutes.*work is saved/) },
    ],
    cost: { usd: 0.018 },
  });
  await expect.poll(() => home.processes().filter((one) => one.command.includes('jobs'))).toEqual([]);
  expect((await home.cli('work', 'patch', '--item', late)).stdout).toContain('+work');
});
