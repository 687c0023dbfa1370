import { expect, test } from 'vitest';
import { MEMBER } from '../../../support/github/index.ts';
import { startWithGitHub } from './harness.ts';

const listed = async ({ member }: Awaited<ReturnType<typeof startWithGitHub>>) =>
  (await member.call('GET /v1/repositories', { query: {} })).entries;

test.for([
  ['renamed', 'acme/shop'],
  ['transferred', 'globex/app'],
] as const)(
  'a repository that is %s in mid-build is followed, and not the new one of its old name',
  async ([, name]) => {
    const started = await startWithGitHub();
    const { github, remote, member, newItem, poll } = started;
    const earlier = await started.linkedItem();
    const item = await newItem({ issue: remote.issue().number });
    const claim = await item.claim();
    await claim.access('push');

    remote.move(name);
    github.app.install(remote.owner);
    // Any token can read a public repository, so only its id tells it from ours.
    const usurper = Object.assign(github.repository('acme/app', { 'other.txt': 'other' }), {
      isPublic: true,
    });
    usurper.issue({ title: 'Not ours' });

    await earlier.publish();
    expect(remote.comments).toHaveLength(1);
    expect((await claim.access('push')).url).toBe(remote.cloneUrl);
    const head = remote.push(item.branch, { 'a.txt': 'a' });
    await claim.fixHeads();
    await poll();
    expect(await item.read()).toMatchObject({
      issue: { url: `${remote.webUrl}/issues/2` },
      pullRequests: [{ head, url: `${remote.webUrl}/pull/3` }],
    });
    expect((await earlier.read()).pullRequests).toMatchObject([
      { state: 'open', url: `${remote.webUrl}/pull/1` },
    ]);
    expect([usurper.pulls, usurper.comments]).toEqual([[], []]);

    const link = (url: string) => member.call('POST /v1/repositories', { body: { url } });
    expect(await link(remote.webUrl)).toMatchObject({ name: 'acme/app' });
    const other = await link(usurper.webUrl);
    expect(await listed(started)).toEqual([
      { name: 'acme/app', url: remote.cloneUrl, forge: 'github', defaultBranch: 'main' },
      { ...other, url: usurper.cloneUrl },
    ]);
    const { linked } = await started.runner.call('GET /v1/claims/:claim', {
      params: { claim: (await item.read()).claims[0]!.id },
    });
    // A submodule may still name it by its first URL, though that now means the other if it is linked.
    expect(linked?.slice(1)).toEqual(
      [other, { name: 'acme/app' }].map(({ name: own }) => ({ name: own, url: usurper.cloneUrl })),
    );
    // A workflow on GitHub knows its repository by the name that it has there now.
    const find = (repository: string) =>
      member.call('GET /v1/pull-requests', { query: { repository, number: 1 } });
    expect(await find(name)).toMatchObject(earlier.params);
  },
);

test('a link from before ids were kept gets its id, though the repository was renamed meanwhile', async () => {
  const started = await startWithGitHub();
  const { github, remote, plane, poll } = started;
  await plane.services.db.updateTable('repositories').set({ forgeId: null, firstUrl: null }).execute();
  github.app.expireTokens();
  remote.move('acme/shop');
  await poll();
  remote.move('acme/store');
  github.repository('acme/shop');
  await poll();
  expect(await listed(started)).toEqual([
    { name: 'acme/app', url: remote.cloneUrl, forge: 'github', defaultBranch: 'main' },
  ]);
});

test('two linked repositories that swap names keep their links', async () => {
  const started = await startWithGitHub();
  const { github, remote, member, poll, activities } = started;
  const next = github.repository('acme/next');
  await member.call('POST /v1/repositories', { body: { url: next.webUrl } });
  remote.move('acme/next');
  next.move('acme/app');
  await poll();
  await activities.watchRepository({ factory: 'local', repository: 'acme/next' });
  expect((await listed(started)).map(({ name, url, problem }) => [name, url, problem])).toEqual([
    ['acme/app', remote.cloneUrl, undefined],
    ['acme/next', next.cloneUrl, undefined],
  ]);
});

test('a repository that is out of reach says what to do, and the new one of its name does not stand in', async () => {
  const started = await startWithGitHub();
  const { github, remote, member, poll } = started;
  remote.move('globex/app');
  github.app.expireTokens();
  const usurper = github.repository('acme/app');
  await poll();
  const message = expect.stringMatching(/Install the App.*repo remove acme\/app/);
  expect(await listed(started)).toMatchObject([{ problem: { message } }]);
  await expect(member.call('POST /v1/repositories', { body: { url: usurper.webUrl } })).rejects.toMatchObject(
    {
      code: 'already_linked',
    },
  );
});

test("whoever takes a member's freed login is no member", async () => {
  const { remote, member, plane, linkedItem, poll } = await startWithGitHub();
  await member.call('POST /v1/members', { body: { name: 'Ada', github: MEMBER.login } });
  const { number } = await linkedItem();
  await poll();
  remote.comment(number, 'By another', { ...MEMBER, id: 7 });
  remote.comment(number, 'By Ada');
  await poll();
  expect(await plane.services.db.selectFrom('requests').select('text').execute()).toEqual([
    { text: 'By Ada' },
  ]);
});
