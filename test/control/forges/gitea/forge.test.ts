import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { renderTerminal } from '../../../../cli/progress/print-evidence.ts';
import { Mirrors } from '../../../../control/forges/mirrors.ts';
import { openForges } from '../../../../control/forges/registry.ts';
import { ControlSettings } from '../../../../shared/schemas/settings.ts';
import { temporaryFolder, type TestRepository } from '../../../support/git.ts';
import { hasGitea, secretFile, shareGitea, type Account } from '../../../support/gitea.ts';
import { issueContract, LABEL, linkForIssues } from '../../issues/issue-contract.ts';
import { forgeContract } from '../forge-contract.ts';

const sharedGitea = shareGitea();

async function open(more: object = {}) {
  const gitea = await sharedGitea();
  const remote = await gitea.repository();
  const settings = ControlSettings.parse({ gitea: gitea.settings(more) });
  const forges = await openForges(settings, new Mirrors(temporaryFolder()));
  const origin = { factory: 'acme', name: remote.name, url: remote.cloneUrl, forge: 'gitea' as const };
  return { gitea, remote, forges, origin, forge: forges.of(origin), clone: remote.clone };
}

async function pushBranch(clone: TestRepository, content: string) {
  clone.git('checkout', '-B', 'feature');
  const head = clone.commit({ 'a.txt': content });
  expect(await clone.tryGit('push', 'origin', 'feature')).toMatchObject({ ok: true });
  return head;
}

/** Gitea moves the ref of pull request 1 some time after a push. */
async function untilRefFollows(call: (route: string) => Promise<{ head: { sha: string } }>) {
  const { head } = await call('GET /pulls/1');
  const ref = () => call('GET /git/refs/pull/1/head');
  await expect.poll(ref, { interval: 50 }).toMatchObject([{ object: { sha: head.sha } }]);
}

describe.skipIf(!hasGitea())('on a real Gitea', () => {
  forgeContract(async () => {
    const { gitea, remote, forges, origin, clone } = await open();
    const { call } = remote;
    return {
      forges,
      origin,
      clone,
      hosted: {
        issue: async (title, body) => (await call('POST /issues', { title, body })).number,
        comment: async (text) => (await remote.comment(1, text)).user.login,
        comments: async () => (await remote.comments(1)).map(({ body }) => body),
        failCheck: (commit, context) => call(`POST /statuses/${commit}`, { context, state: 'failure' }),
        async statuses() {
          const { sha, statuses } = await call('GET /commits/main/status');
          return statuses.filter(({ creator }) => creator.login === 'outerlayer').map(() => sha);
        },
        commentDelivery() {
          const repository = { name: remote.name.split('/')[1], owner: { login: 'acme' } };
          const body = JSON.stringify({ repository, issue: { number: 1, pull_request: {} } });
          const signature = createHmac('sha256', gitea.webhookSecret).update(body).digest('hex');
          return { headers: { 'x-gitea-event': 'issue_comment', 'x-gitea-signature': signature }, body };
        },
      },
      async conclude(how) {
        if (how === 'closed') return call('PATCH /pulls/1', { state: 'closed' });
        await untilRefFollows(call);
        await call('PATCH ', { has_pull_requests: true, allow_manual_merge: true });
        return call('POST /pulls/1/merge', { Do: 'manually-merged', MergeCommitID: clone.head('main') });
      },
    };
  });

  issueContract(async () => {
    const gitea = await sharedGitea();
    const { call, cloneUrl, comment, comments, ownComments } = await gitea.repository();
    const ids = new Map<string, number>();
    for (const name of ['bug', LABEL])
      ids.set(name, (await call('POST /labels', { name, color: '#000000' })).id);
    return {
      forge: 'gitea',
      settings: gitea.settings(),
      url: cloneUrl,
      open: async (body) => (await call('POST /issues', { title: 'A change', body }, 'outsider')).number,
      edit: (issue, fields) => call(`PATCH /issues/${issue}`, fields, 'outsider'),
      close: (issue) => call(`PATCH /issues/${issue}`, { state: 'closed' }),
      label: (issue, name, by) => call(`POST /issues/${issue}/labels`, { labels: [name] }, by),
      unlabel: (issue, name) => call(`DELETE /issues/${issue}/labels/${ids.get(name)}`),
      comment,
      editLastComment: async (issue, body) =>
        call(`PATCH /issues/comments/${(await comments(issue)).at(-1)!.id}`, { body }, 'outsider'),
      replies: ownComments,
    };
  });

  test("members' reviews and the checks are read from every page, also after the repository is renamed", async () => {
    const gitea = await sharedGitea();
    const { call, clone, comment, name, webUrl, ownComments } = await gitea.repository();
    const linked = await linkForIssues({
      forge: 'gitea',
      settings: gitea.settings(),
      url: webUrl.toUpperCase().replace('HTTP', 'http'),
    });
    const { member, activities, plane, poll, items, repository } = linked;
    expect(repository).toBe(name);
    const head = await pushBranch(clone, 'a\n');
    await call('POST /pulls', { head: 'feature', base: 'main', title: 'A change' });
    const { item } = await member.call('POST /v1/items', { body: { repository, title: 'A change' } });
    await member.call('POST /v1/items/:item/pull-requests', {
      params: { item },
      body: { repository, number: 1 },
    });
    const review = (event: string, body: string, onLine: string, as: Account = 'member') =>
      call(
        'POST /pulls/1/reviews',
        { event, body, comments: [{ path: 'a.txt', new_position: 1, body: onLine }] },
        as,
      );
    await review('APPROVED', 'Good', 'A nit');
    await review('REQUEST_CHANGES', 'No', 'No', 'outsider');
    await review('REQUEST_CHANGES', 'Not yet', 'Too short');
    await review('PENDING', 'A draft', 'A draft');
    for (const as of ['outsider', 'outsider', 'member'] as const) await comment(1, 'Rename it', as);
    const checks = { build: 'success', docs: 'skipped', lint: 'pending', unit: 'error' };
    for (const [context, state] of Object.entries(checks))
      await call(`POST /statuses/${head}`, { context, state });
    await call('PATCH ', { name: 'renamed' });

    await poll();
    await activities.publishEvidence({ factory: 'local', item });

    const requests = await plane.services.db.selectFrom('requests').select('text').orderBy('text').execute();
    expect(requests.map(({ text }) => text)).toEqual(['Not yet', 'On a.txt:1: Too short', 'Rename it']);
    const [shown] = await items();
    expect(shown?.pullRequests[0]?.checks?.map(({ state }) => state)).toEqual([
      'pass',
      'pass',
      'waiting',
      'fail',
    ]);
    expect(renderTerminal(shown!)).toContain('On Gitea: ✗ fail unit');
    expect(await ownComments(1)).toHaveLength(1);

    // A refusal shows on the repository and on the item, until the same work succeeds.
    await gitea.call('DELETE /repos/acme/renamed/collaborators/outerlayer');
    await poll();
    const problem = { repository, message: expect.stringContaining("the token's account has access") };
    expect((await member.call('GET /v1/repositories', { query: {} })).entries).toMatchObject([{ problem }]);
    expect(await items()).toMatchObject([{ forgeProblems: [problem] }]);
    await gitea.call('PUT /repos/acme/renamed/collaborators/outerlayer', { permission: 'write' });
    await poll();
    expect(await items()).toMatchObject([
      { forgeProblems: [{ message: expect.stringMatching(/repo add .*renamed\.git/) }] },
    ]);
    await gitea.call('PATCH /repos/acme/renamed', { name: name.split('/')[1] });
    await poll();
    expect((await items())[0]?.forgeProblems).toBeUndefined();
  });

  test('a pull request opens once, and its merged head stays when the branch moves on', async () => {
    const { remote, forge, origin, clone } = await open();
    const head = await pushBranch(clone, 'one');
    const read = async () => {
      const { heads } = await forge.branches(origin);
      return { origin, heads, defaultBranch: 'main', base: heads.get('main')!, readAt: '' };
    };
    const draft = { branch: 'feature', base: 'main', head, title: 'Title', body: 'Body', given: {} };
    const known = { number: 1, ...(await forge.openPullRequest(await read(), draft)) };
    await remote.call('PATCH /pulls/1', { body: "A person's words" });
    const again = await forge.openPullRequest(await read(), { ...draft, given: { title: 'WIP: Better' } });
    expect(again).toMatchObject({ number: 1, title: 'WIP: Better', body: "A person's words" });
    await expect(forge.readIssue(origin, 1)).rejects.toMatchObject({ code: 'not_an_issue' });

    const request = { method: undefined, title: 'Title', note: undefined, by: 'Ada' };
    const refused = (text: string) => ({ code: 'merge_refused', message: expect.stringContaining(text) });
    await expect(forge.checkMerge(await read(), known, undefined)).rejects.toMatchObject(refused('draft'));
    await remote.call('PATCH /pulls/1', { title: 'Better' });
    await remote.call('POST /branch_protections', { rule_name: 'main', required_approvals: 1 });
    await expect(forge.merge(await read(), known, request)).rejects.toMatchObject(refused('approvals'));
    await remote.call('POST /pulls/1/reviews', { event: 'APPROVED' }, 'member');
    await forge.merge(await read(), known, request);

    await pushBranch(clone, 'two');
    expect(await forge.followPullRequest(await read(), known)).toEqual({ state: 'merged', head });
  });

  test('runners can get a token of their own, and a bad token is named but not quoted', async () => {
    const gitea = await sharedGitea();
    const runnerToken = await gitea.newToken('member', 'write:repository');
    const { forge, origin } = await open({ runnerTokenFile: secretFile(runnerToken) });
    expect((await forge.access(origin, 'push')).authorization).toBe(
      `Basic ${btoa(`outerlayer:${runnerToken}`)}`,
    );

    const withToken = async (token: string) => {
      const settings = ControlSettings.parse({ gitea: gitea.settings({ tokenFile: secretFile(token) }) });
      return (await openForges(settings, new Mirrors(temporaryFolder()))).of(origin);
    };
    await expect((await withToken('0'.repeat(40))).branches(origin)).rejects.toThrow(/401.*tokenFile/);
    await expect((await withToken(runnerToken)).readIssue(origin, 1)).rejects.toThrow(/read:issue.*scopes/);
    await expect(withToken('token: secret')).rejects.toThrow(/^(?!.*secret).*more than a token/);
  });
});
