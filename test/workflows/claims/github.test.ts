import { expect, test } from 'vitest';
import { settingsFor } from '../../control/forges/github/harness.ts';
import { startGitHub } from '../../support/github/index.ts';
import { COMMIT_AND_PUSH, gate, hostCheck, statesOf, TestHome } from '../../support/home.ts';

test('a build outlasts outages of git, an expired token and a workflow file that moves on, and a refused push is explained', async () => {
  const github = await startGitHub();
  const remote = github.repository('acme/app', {
    ...hostCheck('built', 'test -f built.txt'),
    '.github/workflows/ci.yml': 'on: push\n',
    '.outerlayer-proofs.yaml': "runners: [{ glob: '*.test.sh', command: 'echo proven' }]\n",
  });
  const home = new TestHome({ control: { github: settingsFor(github, { watchMinutes: 1440 }) } });
  const stack = await home.dev();
  github.webhooks.url = `${home.stack().url}/v1/github/webhook`;
  await home.api().call('POST /v1/repositories', { body: { url: remote.webUrl } });
  const create = async (command: string, fields: object = {}) => {
    const body = { repository: remote.name, title: 'A change', overrides: { command }, ...fields };
    return (await home.api().call('POST /v1/items', { body })).item;
  };
  const item = await create(
    `env; cat .git/config; ${gate('behind')}; ${COMMIT_AND_PUSH} &&
    echo '# AC-1' > a.test.sh && git add -A && git commit -qm Test && ${gate('push')}`,
    { criteria: [{ id: 'AC-1', text: 'It works', proof: 'test' }] },
  );
  const branch = `outerlayer/local/${item}`;
  const claim = (await home.temporal()).workflow.getHandle(`claim/local/${item}/1`);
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
  github.gitOutage = undefined;
  await home.printed('at behind');
  remote.push('main', { '.github/workflows/ci.yml': 'on: pull_request\n' });
  home.openGate('behind');
  await home.printed('at push');
  const pushed = remote.head(branch);
  github.app.expireTokens();
  github.gitOutage = /receive-pack/;
  home.openGate('push');
  await home.printed('Waiting for the origin', 'runner.log');
  github.gitOutage = { test: () => remote.head(branch) !== pushed };
  await retried('fixHeads');
  github.gitOutage = undefined;

  const ended = await home.ended(item);
  expect(ended).toMatchObject({ verdict: 'pass', claims: [{ status: 'succeeded' }] });
  expect(statesOf(ended)).toEqual({ built: 'pass', 'proof:AC-1': 'pass' });

  const refused = await create('echo "on: schedule" > .github/workflows/ci.yml && git commit -qam CI');
  remote.push('feature', { 'a.txt': 'a' });
  await home.json('work', 'link-pr', '--item', refused, '--number', remote.openPull('feature').number);
  await home.build(refused);
  const reason = expect.stringMatching(/ci\.yml.*control\.github\.workflows.*work is saved/);
  expect(await home.ended(refused)).toMatchObject({
    claims: [{ code: 'push_failed', reason }],
    pullRequests: [{ branch: 'feature' }],
  });
  expect((await home.cli('work', 'patch', '--item', refused)).stdout).toContain('+on: schedule');

  const written = [stack.output(), ...(await home.everyFile())];
  const secrets = github.app.tokens.flatMap(({ token }) => [token, btoa(`x-access-token:${token}`)]);
  expect(secrets.filter((secret) => written.some((text) => text.includes(secret)))).toEqual([]);
});
