import { expect, test } from 'vitest';
import { hasCondaProgram } from '../support/conda-programs.ts';
import { hasDocker, useDocker } from '../support/docker.ts';
import { TestRepository } from '../support/git.ts';
import { COMMIT_AND_PUSH, TestHome } from '../support/home.ts';
import { atMost, coldRun, inTurns, median, ROUNDS, show, timeToVerdict } from './measure.ts';
import { act, THREE_CHECKS, twoDockerRuns } from './peers.ts';

async function workBuild(home: TestHome) {
  await home.dev();
  const repository = TestRepository.bare(THREE_CHECKS);
  return async () => {
    const item = await home.item(repository);
    return timeToVerdict(home, 'work', 'build', '--item', item, '--wait');
  };
}

test('to the verdict, against act', async () => {
  expect(hasDocker() && hasCondaProgram('act', 'act=0.2.87')).toBe(true);
  const docker = await useDocker();
  const homeWith = (runner: object) =>
    new TestHome({ runner: { command: COMMIT_AND_PUSH, ...runner } }, { DOCKER_HOST: docker.host });
  const container = { isolation: 'builtin:container', image: docker.image };

  const ms = await inTurns(ROUNDS, {
    act: act(docker),
    'two docker run': twoDockerRuns(docker),
    'work build, container': await workBuild(homeWith(container)),
    'work build, bubblewrap': await workBuild(homeWith({ isolation: 'builtin:bubblewrap' })),
    'run from cold, container': coldRun(homeWith(container), THREE_CHECKS),
  });

  for (const [name, value] of Object.entries(ms)) show(name, value / 1000, 's');
  atMost(0.42, 'work build, container / act', ms['work build, container'] / ms.act, 'times');
  show('work build, container / two docker run', ms['work build, container'] / ms['two docker run'], 'times');
  atMost(0.4, 'work build, bubblewrap / act', ms['work build, bubblewrap'] / ms.act, 'times');
  atMost(1.25, 'run from cold, container / act', ms['run from cold, container'] / ms.act, 'times');
});

test('history of a claim with three checks', async () => {
  // The long command outlasts the heartbeat timeout twice.
  for (const seconds of [0, 45]) {
    const home = new TestHome({ runner: { command: `sleep ${seconds}; ${COMMIT_AND_PUSH}` } });
    await (
      await workBuild(home)
    )();
    const handle = (await home.temporal()).workflow.getHandle('claim/local/1/1');
    await handle.result();
    atMost(150, `history, command of ${seconds} s`, (await handle.describe()).historyLength, 'events');
  }
});

test('emit inside a sandbox', async () => {
  const command = `
    time_of() { name=$1; shift; start=$(date +%s%N); "$@" > /dev/null; echo $name $(($(date +%s%N) - start)); }
    set -e
    for round in $(seq 21); do
      time_of node node -e 0
      time_of emit outerlayer emit smoke --result pass
    done
    ${COMMIT_AND_PUSH}`;
  const { host, image } = await useDocker();
  const home = new TestHome({ runner: { command, image } }, { DOCKER_HOST: host });
  await (
    await workBuild(home)
  )();

  const [node, emit] = ['node', 'emit'].map((name) =>
    median(
      [...home.jobFile('command.log').matchAll(new RegExp(`${name} (\\d+)`, 'g'))].map(
        ([, ns]) => Number(ns) / 1e6,
      ),
    ),
  );
  show('node -e 0 in a container', node, 'ms');
  show('outerlayer emit in a container', emit, 'ms');
  atMost(3, 'emit / node -e 0', emit / node, 'times');
});
