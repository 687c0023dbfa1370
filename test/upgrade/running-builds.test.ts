import { expect, test } from 'vitest';
import { TestRepository } from '../support/git.ts';
import { CURRENT_PROGRAM, gate, hostCheck, statesOf, TestHome } from '../support/home.ts';
import { RELEASE, releasedProgram } from '../support/release.ts';

/** Each run of the command leaves its two commits on the branch, so a second run would show. */
const push = (subject: string) =>
  `echo ${subject} >> built.txt && git add -A && git commit -qm ${subject} && git push -q`;
const HOLD_FIRST_ITEMS = `if [ $OUTERLAYER_ITEM -le 2 ]; then ${gate('upgrade')}; fi`;
const REPORT = '<testsuite><testcase name="holds"/></testsuite>';

test(`the running and waiting builds of ${RELEASE} finish, also on a runner that is not upgraded`, async () => {
  const command = `set -e; echo began; ${push('Before')}; ${HOLD_FIRST_ITEMS}; ${push('After')}`;
  const runner = { isolation: 'builtin:bubblewrap', slots: 1, command };
  const home = new TestHome({ runner: { ...runner, name: 'upgraded' } });
  const repository = TestRepository.create({
    ...hostCheck('built', 'grep After built.txt'),
    '.outerlayer/tests.yaml': JSON.stringify({ command: `echo '${REPORT}' > $OUTERLAYER_TEST_REPORT` }),
  });
  home.program = await releasedProgram();
  const released = await home.dev();
  const { name } = await home.json('repo', 'add', repository.folder);
  async function build(...flags: string[]) {
    const { item } = await home.json('work', 'create', '--repo', name, '--title', 'A change');
    return home.json('work', 'build', '--item', item, ...flags);
  }
  await build();
  await home.printed('at upgrade');
  const other = await home.otherHost({ runner: { ...runner, name: 'old' } });
  other.program = home.program;
  await other.runner();
  await build();
  await other.printed('at upgrade');
  await build();
  // A claim with a limit and no agent waited on a task queue of its own.
  await build('--max-usd', '5');
  const limited = async () => (await home.temporal()).workflow.getHandle('claim/local/4/1');
  const waiting = await limited();
  await expect.poll(() => waiting.query('status').catch(() => {})).toMatchObject({ stage: 'assign' });
  expect((await home.json('work', 'show', '--item', 3)).claims).toMatchObject([{ status: 'waiting' }]);
  await released.stop();
  expect(home.processes().map(({ command }) => command)).toContainEqual(
    expect.stringMatching(`release-${RELEASE}.*supervisor`),
  );

  home.program = CURRENT_PROGRAM;
  await home.dev();
  const listed = async (state: string) =>
    (await home.json('work', 'list', '--state', state, '--search', 'change')).entries.length;
  expect(await listed('building')).toBe(4);
  const hosts = async () => (await home.api().call('GET /v1/hosts', { query: {} })).entries;
  await expect.poll(hosts).toMatchObject([{ name: 'old', status: 'outdated' }, { name: 'upgraded' }]);
  for (const host of [other, home]) host.openGate('upgrade');

  const succeeded = { status: 'succeeded', host: 'upgraded' };
  const expected = [
    [succeeded],
    [{ ...succeeded, host: 'old' }],
    [succeeded],
    [{ status: 'cancelled' }, { ...succeeded, choices: { maxUsd: 5 } }],
  ];
  for (const [at, claims] of expected.entries()) {
    const item = at + 1;
    const ended = await home.ended(item, claims.length);
    expect(ended).toMatchObject({ verdict: 'pass', claims });
    expect(statesOf(ended)).toMatchObject({ built: 'pass', 'tests:pass': 'pass', 'tests:kept': 'pass' });
    expect(repository.git('log', '--format=%s', `main..outerlayer/local/${item}`)).toBe('After\nBefore');
    const { logs } = await home.json('work', 'logs', '--item', item);
    expect(logs['command.log'].match(/^began$/gm)).toHaveLength(1);
  }
  expect((await (await limited()).describe()).status.name).toBe('CANCELLED');
  expect(await listed('needs-person')).toBe(4);
});

test(`the patch that a build of ${RELEASE} leaves after the upgrade opens, and reaches the next claim`, async () => {
  const command = `if [ -e edit ]; then echo "found $(cat edit)"; else echo kept > edit; ${gate('upgrade')}; exit 1; fi`;
  const home = new TestHome({ runner: { isolation: 'builtin:bubblewrap', command } });
  home.program = await releasedProgram();
  const released = await home.dev();
  const { name } = await home.json('repo', 'add', TestRepository.create().folder);
  const { item } = await home.json('work', 'create', '--repo', name, '--title', 'A change');
  await home.json('work', 'build', '--item', item);
  await home.printed('at upgrade');
  await released.stop();
  home.program = CURRENT_PROGRAM;
  await home.dev();
  home.openGate('upgrade');
  await home.ended(item);

  expect((await home.cli('work', 'patch', '--item', item)).stdout).toContain('+kept');
  await home.build(item);
  await home.ended(item, 2);
  expect(home.jobFile('command.log')).toContain('found kept');
});
