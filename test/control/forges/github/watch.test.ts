import { createHmac } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { APP, MEMBER, OUTSIDER } from '../../../support/github/index.ts';
import { startWithGitHub } from './harness.ts';

test("only members' comments and reviews become comments and requests, once each, and none from before the link starts", async () => {
  const { remote, member, plane, newItem, poll } = await startWithGitHub();
  await member.call('POST /v1/members', { body: { name: 'reviewer', github: MEMBER.login.toUpperCase() } });
  remote.push('feature', { 'a.txt': 'a' });
  const { number } = remote.openPull('feature');
  remote.comment(number, 'Earlier');
  const item = await newItem();
  await item.link(number);
  remote.comment(number, 'From outside', OUTSIDER);
  remote.comment(number, 'From the App', APP);
  remote.comment(number, 'Rename it');
  const onLine = (body: string) => [{ path: 'a.txt', line: 1, body }];
  remote.review(number, { state: 'APPROVED', body: 'Good', comments: onLine('A nit') });
  remote.review(number, { state: 'CHANGES_REQUESTED', body: 'No', author: OUTSIDER, comments: onLine('No') });
  remote.review(number, { state: 'CHANGES_REQUESTED', comments: onLine('Too short') });
  await poll();
  await poll();
  const requests = plane.services.db.selectFrom('requests').select(['author', 'text', 'starts']);
  expect(await requests.orderBy('text').execute()).toEqual([
    { author: 'reviewer', text: 'Earlier', starts: 0 },
    { author: 'reviewer', text: 'On a.txt:1: Too short', starts: 1 },
    { author: 'reviewer', text: 'Rename it', starts: 1 },
    { author: 'reviewer', text: 'Requested changes.', starts: 1 },
  ]);

  const listed = async () => {
    const { entries } = await member.call('GET /v1/items/:item/comments', { params: item.params });
    return entries
      .map(({ author, thread, body }) => `${author} in ${thread.replace(/^\w+/, '')}: ${body}`)
      .toSorted();
  };
  const texts = ['Earlier', 'On a.txt:1: Too short', 'Rename it', 'Requested changes.'];
  const expected = texts.map((text) => `reviewer in #${number}: ${text}`);
  expect(await listed()).toEqual(expected);

  // Earlier releases stored the requests alone.
  const before = await requests.orderBy('text').execute();
  await plane.services.db.deleteFrom('comments').execute();
  await poll();
  expect([await listed(), await requests.orderBy('text').execute()]).toEqual([expected, before]);
});

test('the poll finds a close, and a merge of an unseen commit whose branch is gone', async () => {
  const { remote, member, linkedItem, poll } = await startWithGitHub();
  const [closed, merged] = [await linkedItem('one'), await linkedItem('two')];
  remote.editPull(closed.number, { state: 'closed' });
  await poll();
  expect((await closed.read()).pullRequests).toMatchObject([{ state: 'closed' }]);
  const head = remote.push('two', { 'last.txt': 'last' });
  remote.squashMerge(merged.number);
  remote.bare.git('branch', '-D', 'two');
  await poll();
  expect((await merged.read()).pullRequests).toMatchObject([{ state: 'merged', head }]);
  const { changes } = await member.call('GET /v1/items/:item/changes', { params: merged.params });
  expect(changes[0]?.paths).toEqual(['feature.txt', 'last.txt']);
});

test('a delivery needs the signature of its own bytes, and a bounded size', async () => {
  const { github, url } = await startWithGitHub();
  const sign = (body: string, secret: string = github.webhooks.secret) =>
    `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`;
  const post = async (body: string, signature?: string) => {
    const headers = { 'x-github-event': 'ping', ...(signature && { 'x-hub-signature-256': signature }) };
    return (await fetch(`${url}/v1/github/webhook`, { method: 'POST', headers, body })).status;
  };
  const body = '{ "zen": "Añejo ☕" }';
  expect(await post(body, sign(body))).toBe(202);
  for (const wrong of [undefined, 'sha256=00', sign(body, 'another'), sign(`${body} `)])
    expect(await post(body, wrong)).toBe(401);
  expect(await post('payload=x', sign('payload=x'))).toBe(400);
  expect(await post('x'.repeat(26 * 2 ** 20), sign(''))).toBe(413);
});

test("while GitHub's record of a head lags behind a push, the item and its checks follow git", async () => {
  const { remote, linkedItem, poll } = await startWithGitHub();
  const { read, head: older } = await linkedItem();
  remote.headsLag = true;
  const head = remote.push('feature', { 'more.txt': 'more' });
  remote.checkRun(older, 'unit', 'success');
  remote.checkRun(head, 'unit', 'failure');
  await poll();
  expect(remote.pulls).toMatchObject([{ head: older }]);
  expect((await read()).pullRequests).toMatchObject([{ head, checks: [{ name: 'unit', state: 'fail' }] }]);
});

test('a comment from before a question does not answer it, and a merge withdraws it', async () => {
  const { remote, member, activities, linkedItem, poll } = await startWithGitHub();
  await member.call('POST /v1/members', { body: { name: 'reviewer', github: MEMBER.login } });
  const item = await linkedItem();
  const build = await (await item.claim()).build();
  remote.comment(item.number, 'Nice');
  await setTimeout(1100);
  await build.call('POST /v1/items/:item/question', { params: item.params, body: { text: 'Which?' } });
  const ref = {
    factory: 'local',
    ...item.params,
    claim: (await item.read()).claims[0]!.id,
    queue: 'build' as const,
  };
  await activities.release(ref, { status: 'failed', code: 'awaiting_answer', reason: '' });
  await poll();
  expect((await item.read()).question).toMatchObject({ text: 'Which?' });
  remote.merge(item.number, 'merge');
  await poll();
  expect((await item.read()).question).toBeUndefined();
});
