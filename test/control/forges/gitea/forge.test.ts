import { createHmac } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { renderTerminal } from '../../../../cli/progress/print-evidence.ts';
import { Mirrors } from '../../../../control/forges/mirrors.ts';
import { openForges } from '../../../../control/forges/registry.ts';
import { ControlSettings } from '../../../../shared/schemas/settings.ts';
import { ASSIGNMENT } from '../../../support/control-plane.ts';
import { startClaim } from '../../../support/gateway.ts';
import { temporaryFolder, type TestRepository } from '../../../support/git.ts';
import { hasGitea, PASSWORD, secretFile, shareGitea, type Account } from '../../../support/gitea.ts';
import { issueContract, LABEL, linkForIssues } from '../../issues/issue-contract.ts';
import { forgeContract } from '../forge-contract.ts';

const sharedGitea = shareGitea();

async function open(more: object = {}) {
  const gitea = await sharedGitea();
  const remote = await gitea.repository();
  const settings = ControlSettings.parse({ gitea: gitea.settings(more) });
  const mirrors = new Mirrors(temporaryFolder());
  const forges = await openForges(settings, mirrors);
  const origin = { factory: 'acme', name: remote.name, url: remote.cloneUrl, forge: 'gitea' as const };
  return { gitea, remote, forges, mirrors, origin, forge: forges.of(origin), clone: remote.clone };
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
    const { gitea, remote, forges, mirrors, origin, clone } = await open();
    const { call } = remote;
    const { id } = await call('GET ');
    return {
      forges,
      mirrors,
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
          const repository = { id, name: remote.name.split('/')[1], owner: { login: 'acme' } };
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
    for (const name of ['bug', 'Priority: Urgent', LABEL])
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
    expect((await items())[0]?.forgeProblems).toBeUndefined();
  });

  test('a repository that is transferred in mid-build is followed, and not the new one of its old name', async () => {
    const gitea = await sharedGitea();
    const { call, clone, name, webUrl } = await gitea.repository();
    const linked = await linkForIssues({ forge: 'gitea', settings: gitea.settings(), url: webUrl });
    const { member, runner, activities, plane, poll, items, repository } = linked;
    // A link from before ids were kept gets its id at the next poll.
    await plane.services.db.updateTable('repositories').set({ forgeId: null, firstUrl: null }).execute();
    await poll();
    const { item } = await member.call('POST /v1/items', { body: { repository, title: 'A change' } });
    const { id: claim } = await member.call('POST /v1/items/:item/builds', { params: { item } });
    const ref = { factory: 'local', item, claim, queue: 'build' as const };
    await activities.startClaim(ref, ASSIGNMENT);
    const head = clone.commit({ 'a.txt': 'a' });
    await clone.tryGit('push', 'origin', `HEAD:refs/heads/outerlayer/local/${item}`);

    const moved = `${gitea.url}/${name.replace('acme', 'globex')}`;
    await gitea.call('POST /orgs', { username: 'globex' });
    await call('POST /transfer', { new_owner: 'globex' });
    await gitea.call('POST /user/repos', { name: name.split('/')[1], auto_init: true });
    await call('PUT /collaborators/outerlayer', { permission: 'write' });

    const asked = { params: { claim }, body: { repository, kind: 'push' as const } };
    expect((await runner.call('POST /v1/claims/:claim/access', asked)).url).toBe(`${moved}.git`);
    await activities.fixHeads(ref);
    await activities.publishEvidence(ref);
    expect(await items()).toMatchObject([{ pullRequests: [{ head, url: `${moved}/pulls/1` }] }]);
    expect(await call('GET /pulls')).toEqual([]);
    const { name: other } = await member.call('POST /v1/repositories', { body: { url: webUrl } });
    expect((await member.call('GET /v1/repositories', { query: {} })).entries).toMatchObject([
      { name, url: `${moved}.git` },
      { name: other, url: `${webUrl}.git` },
    ]);
  });

  test.for(['public', 'private'])(
    "whoever takes the freed login of a member's %s account is no member",
    async (visibility) => {
      const gitea = await sharedGitea();
      const { call, comment, webUrl } = await gitea.repository();
      const { member, poll, items } = await linkForIssues({
        forge: 'gitea',
        settings: gitea.settings(),
        url: webUrl,
      });
      const username = `${visibility}-bob` as Account;
      const signUp = async () => {
        const email = `${crypto.randomUUID()}@example.com`;
        await gitea.call('POST /admin/users', {
          username,
          email,
          password: PASSWORD,
          must_change_password: false,
          visibility,
        });
        await call(`PUT /collaborators/${username}`, { permission: 'read' });
      };
      const ask = async (title: string) => {
        await comment((await call('POST /issues', { title })).number, '/outerlayer build', username);
        await poll();
      };
      await signUp();
      await member.call('POST /v1/members', { body: { name: 'Bob', gitea: username } });
      // Gitea shows a private account to no one but its administrators, so that one is learnt from its first request.
      await (visibility === 'public' ? poll() : ask('By Bob'));
      await gitea.call(`POST /admin/users/${username}/rename`, { new_username: `former-${username}` });
      await signUp();
      await ask('By another');
      expect((await items()).map(({ title }) => title)).toEqual(visibility === 'public' ? [] : ['By Bob']);
    },
  );

  test('a build cannot change a workflow unless the setting allows it, and can merge one in', async () => {
    const pushWith = async (settings: object) => {
      const { forge, origin, clone } = await open(settings);
      const claim = await startClaim({ origin: clone });
      claim.control.access = (kind) => forge.access(origin, kind);
      for (const version of ['first', 'second']) {
        clone.commit({ '.gitea/workflows/ci.yml': version });
        await clone.tryGit('push', 'origin', 'main');
        if (version === 'first') await claim.sandbox.tryGit('pull', 'origin', 'main');
      }
      claim.sandbox.commit({ 'a.txt': 'a' });
      expect(await claim.push()).toMatchObject({ ok: true });
      claim.sandbox.commit({ '.github/workflows/leak.yml': 'on: push' });
      return claim.push();
    };
    const output = expect.stringMatching(/leak\.yml unless control\.gitea\.workflows/);
    expect(await pushWith({})).toEqual({ ok: false, output });
    expect(await pushWith({ workflows: true })).toMatchObject({ ok: true });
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
