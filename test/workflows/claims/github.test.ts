import { expect, test } from 'vitest';
import { settingsFor } from '../../control/forges/github/harness.ts';
import { MEMBER, startGitHub } from '../../support/github/index.ts';
import { COMMIT_AND_PUSH, gate, hostCheck, TestHome } from '../../support/home.ts';

async function start(command: string, watchMinutes = 1440) {
  const github = await startGitHub();
  const remote = github.repository('acme/app');
  const home = new TestHome({
    runner: { command },
    control: { github: settingsFor(github, { watchMinutes }) },
  });
  const stack = await home.dev();
  github.webhooks.url = `${home.stack().url}/v1/github/webhook`;
  await home.json('repo', 'add', remote.webUrl);
  const { item } = await home.json('work', 'create', '--repo', 'acme/app', '--issue', remote.issue().number);
  return { github, remote, home, stack, item };
}

test('a token that expires during a build is renewed, the push works, and no token is left anywhere', async () => {
  const { github, remote, home, stack, item } = await start(
    `env; cat .git/config; ${COMMIT_AND_PUSH}; ${gate('expiry')}; ${COMMIT_AND_PUSH}`,
  );
  await home.build(item);
  await home.printed('at expiry');
  github.app.expireTokens();
  home.openGate('expiry');
  const { claims } = await home.ended(item);
  expect(claims).toMatchObject([{ status: 'succeeded' }]);
  expect(remote.bare.git('show', `outerlayer/local/${item}:built.txt`)).toBe('change\nchange');

  const written = [stack.output(), ...(await home.everyFile())];
  const secrets = github.app.tokens.flatMap(({ token }) => [token, btoa(`x-access-token:${token}`)]);
  expect(secrets.filter((secret) => written.some((text) => text.includes(secret)))).toEqual([]);
});

test.each([
  ['twice, late and out of order', 1440],
  ['never', 0.02],
])('webhooks that arrive %s give one amend, for the true head', async (how, watchMinutes) => {
  const { github, remote, home, item } = await start(COMMIT_AND_PUSH, watchMinutes);
  const { webhooks } = github;
  webhooks.mode = 'drop';
  await home.api().call('POST /v1/members', { body: { name: 'reviewer', github: MEMBER.login } });
  remote.push('feature', { 'a.txt': 'a' });
  const { number } = remote.openPull('feature');
  await home.json('work', 'link-pr', '--item', item, '--number', number);
  await home.build(item);
  await home.ended(item);

  remote.push('feature', { 'a.txt': 'older' });
  const head = remote.push('feature', { 'a.txt': 'newest' });
  remote.comment(number, 'Rename it');
  const deliveries = how === 'never' ? [] : [...webhooks.deliveries].reverse();
  for (const delivery of deliveries) expect(await webhooks.send(delivery)).toBe(202);
  await home.ended(item, 2);
  for (const delivery of deliveries) expect(await webhooks.send(delivery)).toBe(202);

  // The checks are read last, so once they show, the comment has been read again.
  webhooks.mode = how === 'never' ? 'drop' : 'deliver';
  remote.checkRun(remote.bare.head('feature'), 'unit', 'success');
  await expect.poll(async () => (await home.show(item)).pullRequests[0]?.checks).toHaveLength(1);
  expect((await home.show(item)).claims).toMatchObject([
    { queue: 'build', status: 'succeeded' },
    { queue: 'amend', status: 'succeeded', requestedBy: 'reviewer' },
  ]);
  expect(remote.bare.git('rev-parse', 'feature^')).toBe(head);
});

test('a build outlasts an outage of git at its start, its checkout, its push and the reading of its heads', async () => {
  const { github, remote, home, item } = await start(
    `echo change > built.txt && git add -A && git commit -qm Build; ${gate('push')}`,
  );
  remote.push('main', hostCheck('built', 'test -f built.txt'));
  const temporal = await home.temporal();
  const claim = temporal.workflow.getHandle(`claim/local/${item}/1`);
  /** Temporal's own retry of an activity spends none of the errors after which a claim gives up. */
  const retried = (name: string) =>
    expect
      .poll(async () => (await claim.describe()).raw.pendingActivities)
      .toMatchObject([
        { activityType: { name }, lastFailure: { applicationFailureInfo: { type: 'OriginAway' } } },
      ]);

  github.gitOutage = /./;
  await home.build(item);
  await retried('startClaim');
  github.gitOutage = { test: () => home.jobFile('runner.log').includes('stage: provision') };
  await retried('provision');
  github.gitOutage = /receive-pack/;
  await home.printed('at push');
  home.openGate('push');
  await home.printed('Waiting for the origin', 'runner.log');
  github.gitOutage = { test: () => remote.head(`outerlayer/local/${item}`) !== undefined };
  await retried('fixHeads');
  github.gitOutage = undefined;

  expect(await home.ended(item)).toMatchObject({ verdict: 'pass', claims: [{ status: 'succeeded' }] });
});

test('a last push that GitHub refuses fails the claim with the advice, and the work is saved', async () => {
  const { home, item } = await start(
    'mkdir -p .github/workflows && echo "on: push" > .github/workflows/ci.yml && git add -A && git commit -qm CI',
  );
  await home.build(item);
  const reason = expect.stringMatching(/ci\.yml.*control\.github\.workflows.*saved as a patch/);
  expect((await home.ended(item)).claims).toMatchObject([{ code: 'push_failed', reason }]);
  expect((await home.cli('work', 'patch', '--item', item)).stdout).toContain('+on: push');
});

test('a build that falls behind on a workflow file still pushes its last commit, and records its proof', async () => {
  const { home, remote, item } = await start(
    `${gate('behind')}; ${COMMIT_AND_PUSH} && echo '# AC-1' > a.test.sh && git add -A && git commit -qm Test`,
  );
  remote.push('main', {
    '.github/workflows/ci.yml': 'on: push\n',
    '.outerlayer-proofs.yaml': "runners: [{ glob: '*.test.sh', command: 'echo proven' }]\n",
  });
  await home.json(
    'emit',
    'criteria',
    home.write('criteria.md', '- `AC-1` (proof: test) It works'),
    '--item',
    item,
  );
  await home.build(item);
  await home.printed('at behind');
  remote.push('main', { '.github/workflows/ci.yml': 'on: pull_request\n' });
  home.openGate('behind');

  expect(await home.ended(item)).toMatchObject({
    claims: [{ status: 'succeeded' }],
    rows: [{ id: 'proof:AC-1', state: 'pass' }],
  });
});
