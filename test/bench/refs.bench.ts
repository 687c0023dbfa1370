import { execa } from 'execa';
import { expect, test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, TestHome } from '../support/home.ts';
import { hasSystemProgram } from '../support/system-programs.ts';
import { cpuDuring } from './cpu.ts';
import { atMost, inTurns, ROUNDS, show } from './measure.ts';
import { THREE_CHECKS } from './peers.ts';

const COMMITS = 2500;

/** A history of 2,500 commits. With refs, each has an annotated tag, and a branch with one more commit. */
async function history({ hasRefs, isPacked = true }) {
  const repository = TestRepository.bare(THREE_CHECKS);
  const by = (at: number) => `Test <test@example.com> ${at} +0000\ndata 0\n`;
  const input = Array.from({ length: COMMITS }, (_, index) => {
    const at = index + 1;
    const main = `commit refs/heads/main\nmark :${at}\ncommitter ${by(at)}from ${index === 0 ? repository.head() : `:${index}`}\n`;
    const branch = `commit refs/heads/topic/${at}\ncommitter ${by(at)}from :${at}\n`;
    return hasRefs ? `${main}${branch}tag v${at}\nfrom :${at}\ntagger ${by(at)}` : main;
  });
  await execa('git', ['fast-import', '--quiet'], { cwd: repository.folder, input: input.join('') });
  repository.git('-c', `gc.packRefs=${isPacked}`, 'gc', '--quiet');
  return repository;
}

test.skipIf(!hasSystemProgram('perf', 'linux-perf'))('a claim on 5,000 branches and tags', async () => {
  const [few, many] = [await history({ hasRefs: false }), await history({ hasRefs: true })];
  const loose = await history({ hasRefs: true, isPacked: false });
  // The watch of one repository would count against the claim on another.
  const home = new TestHome({
    control: { watchMinutes: 1440 },
    runner: { command: COMMIT_AND_PUSH, isolation: 'builtin:bubblewrap' },
  });
  const { pid } = await home.dev();
  const claimOn = async (repository: TestRepository, { countsLinking = false } = {}) => {
    const made = countsLinking ? undefined : await home.item(repository);
    return cpuDuring(pid, async () => {
      const item = made ?? (await home.item(repository));
      const { exitCode, stdout } = await home.cli('work', 'build', '--item', item, '--wait');
      expect(exitCode, stdout).toBe(0);
      await expect.poll(() => home.processes().filter(({ command }) => command.includes('jobs'))).toEqual([]);
      await expect.poll(() => home.trash()).toEqual([]);
    });
  };

  const ms = await inTurns(ROUNDS, {
    few: () => claimOn(few),
    many: () => claimOn(many),
    loose: () => claimOn(loose),
    firstFew: () => claimOn(few.clone('--bare'), { countsLinking: true }),
    firstMany: () => claimOn(many.clone('--bare'), { countsLinking: true }),
  });

  show('CPU of a claim on one branch', ms.few / 1000, 's');
  show('on 5,000 branches and tags', ms.many / 1000, 's');
  atMost(1.25, 'with them / without', ms.many / ms.few, 'times');
  show('the same where the origin keeps each ref in a file', ms.loose / ms.few, 'times');
  show('CPU of linking and a first claim, which fill the mirrors', ms.firstFew / 1000, 's');
  show('on 5,000 branches and tags', ms.firstMany / 1000, 's');
  show('with them / without', ms.firstMany / ms.firstFew, 'times');
});
