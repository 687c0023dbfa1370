import { expect, test, vi } from 'vitest';
import * as assessing from '../../../../control/evidence/assess.ts';
import { unsentMessages } from '../../../../control/store/outbox.ts';
import { isOriginAway } from '../../../../shared/errors.ts';
import { COMMENT_MARKER } from '../../../../shared/evidence/comment.ts';
import { renderTerminal } from '../../../../cli/progress/print-evidence.ts';
import { APP, OUTSIDER, type GitHubRepository } from '../../../support/github/index.ts';
import { startWithGitHub } from './harness.ts';

const evidenceOn = (remote: GitHubRepository) =>
  remote.comments.filter(({ author }) => author.login === APP.login);

test('a pull request whose opening lost its answer is found, and an edit changes only what it names', async () => {
  const { github, remote, newItem } = await startWithGitHub();
  const { params, branch, claim } = await newItem();
  const build = await (await claim()).build();
  remote.push(branch, { 'a.txt': 'a' });
  github.fail(/^POST .*pulls$/, 502, { afterEffect: true });
  const opened = await build.call('PUT /v1/items/:item/pull-request', { params, body: {} });
  expect(opened).toMatchObject({ number: 1, url: `${remote.webUrl}/pull/1` });
  expect(github.requests.filter(({ status }) => status === 422)).toHaveLength(1);
  remote.editPull(1, { body: "A person's words" });
  await build.call('PUT /v1/items/:item/pull-request', { params, body: { title: 'Better' } });
  expect(remote.pulls).toMatchObject([{ title: 'Better', body: "A person's words" }]);
});

test('an App that may not write pull requests gives forge_refused with the fix', async () => {
  const { github, remote, newItem } = await startWithGitHub();
  github.app.permissions.pull_requests = 'read';
  github.app.expireTokens();
  const { params, branch, claim } = await newItem();
  const build = await (await claim()).build();
  remote.push(branch, { 'a.txt': 'a' });
  await expect(build.call('PUT /v1/items/:item/pull-request', { params, body: {} })).rejects.toMatchObject({
    code: 'forge_refused',
    message: expect.stringContaining('Give the App the permissions'),
  });
});

test('the evidence comment stays one through a lost answer, a rate limit, a copied marker, a deletion and a double', async () => {
  const { github, remote, member, linkedItem, poll } = await startWithGitHub();
  const { params, number, publish } = await linkedItem();
  const copies = [1, 2].map(() => remote.comment(number, COMMENT_MARKER, OUTSIDER));
  github.fail(/^POST .*comments$/, 502, { afterEffect: true });
  await expect(publish()).rejects.toThrow(/Try again later/);
  const findings = [{ title: 'A leak', severity: 'low' as const }];
  await member.call('POST /v1/items/:item/findings', { params, body: { findings } });
  github.fail(/^PATCH/, 'rate-limit');
  await publish();
  expect(evidenceOn(remote)).toMatchObject([{ body: expect.stringContaining('A leak') }]);
  expect(copies.map(({ body }) => body)).toEqual([COMMENT_MARKER, COMMENT_MARKER]);

  remote.comments.pop();
  await poll();
  await publish();
  expect(evidenceOn(remote)).toMatchObject([{ body: expect.stringContaining('A leak') }]);

  remote.comment(number, `${COMMENT_MARKER} From an attempt that was killed`, APP);
  await poll();
  await publish();
  expect(evidenceOn(remote)).toMatchObject([{ body: expect.stringContaining('A leak') }]);
});

/** The next attempt to publish makes its `write` only after a newer attempt has ended, and then calls `afterwards`. */
async function withLateWrite(write: 'writeStatus' | 'writeComment', afterwards = () => {}) {
  const { remote, member, plane, linkedItem, poll } = await startWithGitHub({ commitStatus: true });
  const { params, publish } = await linkedItem();
  const shown = () => [remote.statuses.at(-1)?.description, ...evidenceOn(remote).map(({ body }) => body)];
  let newer;
  const forge = plane.services.forges.of({ forge: 'github' });
  vi.spyOn(forge, write).mockImplementationOnce(async (...args) => {
    await member.call('POST /v1/items/:item/comments', { params, body: { body: 'Rename it' } });
    await publish();
    newer = shown();
    await forge[write](...args);
    expect(shown()).not.toEqual(newer);
    afterwards();
  });
  return { db: plane.services.db, publish, poll, shown, newer: () => newer };
}

test.for(['writeStatus', 'writeComment'] as const)(
  'an attempt that stalls before %s and outlives a newer one leaves the newer evidence',
  async (write) => {
    const { publish, shown, newer } = await withLateWrite(write);
    await publish();
    expect(shown()).toEqual(newer());
  },
);

test.for(['writeStatus', 'writeComment'] as const)(
  'the poll corrects the late %s of an attempt that is killed before it looks again',
  async (write) => {
    const kill = () => vi.spyOn(assessing, 'assess').mockRejectedValueOnce(new Error('Killed'));
    const { db, publish, poll, shown, newer } = await withLateWrite(write, kill);
    await expect(publish()).rejects.toThrow('Killed');
    expect(shown()).not.toEqual(newer());
    await db.deleteFrom('outbox').execute();
    await poll();
    expect(await unsentMessages(db, 'local')).toHaveLength(1);
    await publish();
    expect(shown()).toEqual(newer());
  },
);

test("the poll undoes a person's edit of the evidence, and leaves alone what only differs in white space", async () => {
  const { github, remote, linkedItem, poll } = await startWithGitHub({ commitStatus: true });
  const { publish } = await linkedItem();
  await publish();
  const [comment] = evidenceOn(remote);
  const [{ body }, [status]] = [comment!, remote.statuses];
  const writesAfterPoll = async () => {
    const before = github.requests.length;
    await poll();
    await publish();
    return github.requests.slice(before).filter(({ route }) => !route.startsWith('GET')).length;
  };
  comment!.body = body.trim().replaceAll('\n', '\r\n');
  expect(await writesAfterPoll()).toBe(0);
  comment!.body = `${COMMENT_MARKER} All is well`;
  remote.statuses.push({ ...status!, state: 'error' });
  expect(await writesAfterPoll()).toBe(2);
  expect([comment!.body, remote.statuses.at(-1)!.state]).toEqual([body, status!.state]);
  expect(await writesAfterPoll()).toBe(0);
});

test('of two items at one commit, the status of the one that does not pass stands', async () => {
  const { remote, member, newItem, linkedItem, poll } = await startWithGitHub({ commitStatus: true });
  const waiting = await linkedItem();
  remote.bare.git('branch', 'twin', waiting.head);
  const passing = await newItem();
  await passing.link(remote.openPull('twin').number);
  await member.call('POST /v1/items/:item/comments', { params: waiting.params, body: { body: 'Rename it' } });
  const statesAfterPolls = async () => {
    for (let round = 0; round < 3; round++) {
      for (const { publish } of [waiting, passing]) await publish();
      await poll();
    }
    return remote.statuses.map(({ state }) => state);
  };
  expect(await statesAfterPolls()).toEqual(['pending']);
  remote.statuses.push({ ...remote.statuses[0]!, state: 'success' });
  expect(await statesAfterPolls()).toEqual(['pending', 'success', 'pending']);
  remote.editPull(waiting.number, { state: 'closed' });
  expect(await statesAfterPolls()).toEqual(['pending', 'success', 'pending', 'success']);
});

test("a build's heads are fixed while the API is away", async () => {
  const { github, remote, linkedItem } = await startWithGitHub();
  const { claim, read } = await linkedItem();
  const { fixHeads } = await claim();
  const head = remote.push('feature', { 'more.txt': 'more' });
  github.fail(/./, 503, { times: Infinity });
  await fixHeads();
  expect((await read()).pullRequests).toMatchObject([{ head, state: 'open' }]);
});

test("a build's pull request is opened once an outage is over, and closes the item's issue", async () => {
  const { github, remote, newItem } = await startWithGitHub();
  const { branch, claim } = await newItem({ issue: remote.issue({ body: 'It breaks' }).number });
  const { fixHeads } = await claim();
  remote.push(branch, { 'a.txt': 'a' });
  // The client itself tries twice.
  github.fail(/^GET .*pulls$/, 503, { times: 2 });
  await expect(fixHeads()).rejects.toSatisfy(isOriginAway);
  await fixHeads();
  expect(remote.pulls).toMatchObject([{ body: 'Closes #1\n\nIt breaks' }]);
});

test("the commit status carries the verdict once, and the item shows GitHub's other checks", async () => {
  const { remote, linkedItem, poll } = await startWithGitHub({ commitStatus: true });
  const { head, publish, read } = await linkedItem();
  await publish();
  await publish();
  const state = { pass: 'success', flag: 'failure', waiting: 'pending' }[(await read()).verdict];
  expect(remote.statuses).toMatchObject([{ sha: head, context: 'outerlayer/evidence', state }]);
  remote.checkRun(head, 'build', 'success');
  remote.checkRun(head, 'lint', null);
  remote.checkRun(head, 'unit', 'timed_out');
  await poll();
  const item = await read();
  expect(item.pullRequests[0]?.checks).toEqual([
    { name: 'build', state: 'pass' },
    { name: 'lint', state: 'waiting' },
    { name: 'unit', state: 'fail' },
  ]);
  expect(renderTerminal(item)).toContain('On GitHub: ✗ fail unit');
  const moved = remote.push('feature', { 'more.txt': 'more' });
  await poll();
  await publish();
  expect((await read()).pullRequests[0]?.checks).toEqual([]);
  expect(remote.statuses.map(({ sha }) => sha)).toEqual([head, moved]);
});

test('a pull request belongs to one item, and an item key declares only that of its claim', async () => {
  const { remote, newItem, linkedItem } = await startWithGitHub();
  const first = await linkedItem();
  const { branch, link, claim } = await newItem();
  await expect(link(first.number)).rejects.toMatchObject({ code: 'pull_request_taken' });
  await expect(link(99)).rejects.toMatchObject({ code: 'not_found' });
  const build = await (await claim()).build();
  for (const name of ['other', branch]) remote.push(name, { 'b.txt': name });
  for (const wrong of [remote.openPull('other'), remote.openPull(branch, { base: 'other' })])
    await expect(link(wrong.number, build)).rejects.toMatchObject({ code: 'not_claim_branch' });
  expect(await link(remote.openPull(branch).number, build)).toMatchObject({ branch, base: 'main' });
});

test('a pull request from a fork is evaluated at its own head, and refuses a claim', async () => {
  const { remote, member, newItem } = await startWithGitHub();
  const { params, link, claim } = await newItem();
  await link(remote.forkPull('main', { 'forked.txt': 'x' }).number);
  expect(await member.call('GET /v1/items/:item/changes', { params })).toEqual({
    changes: [{ repository: 'acme/app', paths: ['forked.txt'] }],
  });
  expect((await claim()).start).toMatchObject({ status: 'failed', code: 'pull_request_from_fork' });
});
