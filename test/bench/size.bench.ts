import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { useDocker } from '../support/docker.ts';
import { temporaryFolder, TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, gate, TestHome } from '../support/home.ts';
import { largeRepository } from './large-repository.ts';
import { atMost, cleanedUp, inTurns, ROUNDS, show, timed, untilPrinted } from './measure.ts';
import { THREE_CHECKS } from './peers.ts';

/** The bytes of the git objects in a home's mirrors that were written since then. */
function fetchedSince(home: TestHome, time: number) {
  return readdirSync(home.path, { recursive: true, encoding: 'utf8' })
    .filter((path) => /mirrors\/.*\/objects\//.test(path))
    .map((path) => statSync(join(home.path, path)))
    .filter((file) => file.isFile() && file.birthtimeMs > time)
    .reduce((sum, { size }) => sum + size, 0);
}

test.each(['bubblewrap', 'container'])('a second claim on 50,000 files, %s', async (backEnd) => {
  const { host, image } = await useDocker();
  const [small, large] = [TestRepository.bare(THREE_CHECKS), await largeRepository()];
  const runner = {
    command: COMMIT_AND_PUSH,
    isolation: `builtin:${backEnd}`,
    ...(backEnd === 'container' && { image }),
  };
  const home = new TestHome({ runner }, { DOCKER_HOST: host });
  await home.dev();
  const claimOn = (repository: TestRepository) => async () => {
    const item = await home.item(repository);
    const ms = await untilPrinted(() => home.cli('work', 'build', '--item', item, '--wait'));
    await cleanedUp(home);
    return ms;
  };
  const twoClones = async () => {
    const cwd = temporaryFolder();
    const clone = (name: string) =>
      execa('git', ['clone', '-q', '--no-hardlinks', large.folder, name], { cwd });
    const ms = await timed(() => clone('one').then(() => clone('two')));
    rmSync(cwd, { recursive: true });
    return ms;
  };

  await claimOn(large)();
  const [first, firstEndedAt] = [fetchedSince(home, 0), Date.now()];
  const ms = await inTurns(ROUNDS, { small: claimOn(small), large: claimOn(large), twoClones });

  show(`${backEnd}: a claim on 3 files`, ms.small / 1000, 's');
  show('a later claim on 50,000 files', ms.large / 1000, 's');
  show('two git clone --no-hardlinks', ms.twoClones / 1000, 's');
  atMost(1.5, 'what 50,000 files add / two clones', (ms.large - ms.small) / ms.twoClones, 'times');
  atMost(
    5,
    'fetched by all later claims / by the first',
    (100 * fetchedSince(home, firstEndedAt)) / first,
    '%',
  );
});

test('a build that prints 1 GB', async () => {
  const command = `${gate('start')}; head -c 1000000000 /dev/zero | tr '\\0' x; touch ../../printed; ${gate('end')}; ${COMMIT_AND_PUSH}`;
  const home = new TestHome({ runner: { command } });
  await home.dev('--no-runner');
  const runner = await home.runner();
  const item = await home.item(TestRepository.bare(THREE_CHECKS));
  await home.build(item);
  await home.printed('at start');
  const supervisor = home.processes().find((process) => process.command.includes('supervisor'))!;
  const residentMb = () =>
    [runner.pid, supervisor.pid]
      .map((pid) => Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1000)
      .reduce((sum, mb) => sum + mb);

  const samples = [residentMb()];
  const sampling = setInterval(() => samples.push(residentMb()), 20);
  home.openGate('start');
  const hasPrinted = () =>
    readdirSync(home.jobs()[0]!, { recursive: true, encoding: 'utf8' }).some((path) =>
      path.endsWith('/printed'),
    );
  const ms = await timed(() => expect.poll(hasPrinted).toBe(true));
  clearInterval(sampling);
  home.openGate('end');

  expect(await home.ended(item)).toMatchObject({ verdict: 'pass' });
  show('printing 1 GB', ms / 1000, 's');
  atMost(100, 'growth of runner and supervisor', Math.max(...samples) - samples[0]!, 'MB');
  atMost(500, 'peak of runner and supervisor', Math.max(...samples), 'MB');
});
