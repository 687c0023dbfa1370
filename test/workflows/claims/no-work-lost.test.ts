import { describe, expect, test } from 'vitest';
import { hasDocker, useDocker } from '../../support/docker.ts';
import { TestRepository } from '../../support/git.ts';
import { gate, TestHome } from '../../support/home.ts';
import { shareStack } from '../../support/shared-stack.ts';

/** No checkpoint is due while these run, so the last one alone carries the work. */
const stack = shareStack({ checkpointSeconds: 3600, askMinutes: 0 });

const WORK =
  'for n in 1 2 3; do echo $n > steps; git add -A; git commit -qm "Step $n"; done; echo edit > edited';
const FOUND = 'found Step 3,Step 2,Step 1,Start,?? edited,edit,';
const WAIT = 'echo at work; sleep 600';

/** The first claim works and then does `ending`. The next prints what it finds. */
const commandWith = (ending: string) =>
  `if [ -e edited ]; then echo "found $( (git log --format=%s; git status --porcelain; cat edited) | tr '\\n' ,)"
  else ${WORK}; ${ending}; fi`;

async function started(home: TestHome, ending: string, overrides = {}) {
  const item = await home.item(TestRepository.create(), {
    overrides: { command: commandWith(ending), ...overrides },
  });
  const claim = await home.build(item);
  if (ending === WAIT) await home.printed('at work');
  return { item, claim };
}

/** How the first claim ended, and what the next one found. It builds again, unless the item does so itself. */
async function carriedOver(home: TestHome, item: number) {
  const { claims } = await home.ended(item);
  await expect.poll(async () => (await home.show(item)).patches).toBeDefined();
  if (claims.length === 1) await home.build(item);
  await home.ended(item, 2);
  return [claims[0]!.code ?? claims[0]!.status, /^found .*/m.exec(home.jobFile('command.log'))?.[0]];
}

describe('the next claim gets the commits and edits of one that', () => {
  test.each([
    ['fails', 'exit 1', 'exit_status'],
    ['is killed', 'kill -9 $$', 'exit_status'],
    ['asks and gets no answer', 'outerlayer ask "Which?"', 'awaiting_answer'],
    [
      'has its last push refused',
      'git remote set-url origin nowhere; git config "url.nowhere.pushInsteadOf" http',
      'push_failed',
    ],
  ])('%s', async (_name, ending, code) => {
    const { home } = await stack();
    expect(await carriedOver(home, (await started(home, ending)).item)).toEqual([code, FOUND]);
  });

  test('is cancelled', async () => {
    const { home } = await stack();
    const { item } = await started(home, WAIT);
    await home.cli('work', 'cancel', '--item', item);
    expect(await carriedOver(home, item)).toEqual(['cancelled', FOUND]);
  });

  test('is terminated in Temporal', async () => {
    const { home } = await stack();
    const { item, claim } = await started(home, WAIT);
    const temporal = await home.temporal();
    await temporal.workflow.getHandle(claim.workflowId).terminate();
    await temporal.workflow.start('sweep', { workflowId: 'sweep', taskQueue: 'control' });
    expect(await carriedOver(home, item)).toEqual(['terminated', FOUND]);
  });

  const isolations = ['builtin:bubblewrap', 'hooks', ...(hasDocker() ? ['builtin:container'] : [])];
  test.each(isolations)('loses its supervisor, in %s', async (isolation) => {
    const { home } = await stack();
    const image = isolation === 'builtin:container' ? (await useDocker()).image : undefined;
    const { item, claim } = await started(home, WAIT, { isolation, image });
    process.kill(home.supervisors().find(({ command }) => command.includes(claim.id))!.pid, 'SIGKILL');
    expect(await carriedOver(home, item)).toEqual(['host_lost', FOUND]);
  });

  test('loses its sandbox', async () => {
    const { home } = await stack();
    expect(await carriedOver(home, (await started(home, 'kill -9 $PPID; sleep 600')).item)).toEqual([
      'host_lost',
      FOUND,
    ]);
  });

  test.each([
    ['runs out of time', { runner: { timeLimitMinutes: 0.04 } }, 'time_limit'],
    ['outlives its key', { control: { keyMinutes: 0.12 } }, 'key_expired'],
  ])('%s', async (_name, { runner = {}, control = {} }: { runner?: object; control?: object }, code) => {
    const home = new TestHome({ runner: { isolation: 'builtin:bubblewrap', ...runner }, control });
    await home.dev();
    expect(await carriedOver(home, (await started(home, WAIT)).item)).toEqual([code, FOUND]);
  });

  test('dies with its whole host, which comes back after the claim has ended', async () => {
    const home = new TestHome({ control: { hostLostMinutes: 0.05 } });
    await home.dev('--no-runner');
    const host = await home.otherHost({
      runner: { isolation: 'builtin:bubblewrap', command: commandWith(gate('never')) },
    });
    const runner = await host.runner();
    const item = await home.item(TestRepository.create());
    await home.build(item);
    await host.printed('at never');
    await runner.stop('SIGKILL');
    process.kill(host.supervisors()[0]!.pid, 'SIGKILL');
    expect((await home.ended(item)).patches).toBeUndefined();
    await home.cli('work', 'cancel', '--item', item);

    await host.runner();

    await expect.poll(async () => (await home.show(item)).patches).toMatchObject([{ current: true }]);
    await home.build(item);
    await host.printed(FOUND);
  });
});
