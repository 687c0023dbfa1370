import { expect, test } from 'vitest';
import type { Origin, RemoteState } from '../../../control/forges/forge.ts';
import type { Mirrors } from '../../../control/forges/mirrors.ts';
import { prepareUpdate, pushUpdate } from '../../../control/forges/update-branch.ts';
import { statusKey } from '../../../control/forges/statuses.ts';
import { verdictKey } from '../../../control/evidence/publish.ts';
import { Failure, Refusal } from '../../../shared/errors.ts';
import type { TestRepository } from '../../support/git.ts';
import type { Forges } from '../../../control/forges/registry.ts';
import { COMMENT_MARKER } from '../../../shared/evidence/comment.ts';

export type Later<Value> = Value | Promise<Value>;

export interface ForgeUnderTest {
  forges: Forges;
  mirrors: Mirrors;
  /** A repository on the forge whose default branch is `main`. */
  origin: Origin;
  /** A clone from which the test pushes to it. */
  clone: TestRepository;
  /** For a forge on which a button, not a push, ends pull request 1. */
  conclude?: (how: 'merged' | 'closed') => Later<unknown>;
  /** For a forge that hosts pull requests: what people do and see there. */
  hosted?: {
    /** Returns the new issue's number. */
    issue(title: string, body: string): Later<number>;
    /** Comments on pull request 1, and returns the author's login. */
    comment(text: string): Later<string>;
    comments(): Later<string[]>;
    failCheck(commit: string, name: string): Later<unknown>;
    /** The commit of each status. */
    statuses(): Later<string[]>;
    /** A signed webhook delivery for a comment on pull request 1. */
    commentDelivery(): { headers: Record<string, string>; body: string };
  };
}

/** What every forge must do. */
export function forgeContract(setUp: () => Promise<ForgeUnderTest>): void {
  async function create() {
    const made = await setUp();
    return { ...made, forge: made.forges.of(made.origin) };
  }

  async function withPullRequest(branch = 'outerlayer/acme/1') {
    const { forge, mirrors, origin, clone, conclude, hosted } = await create();
    const push = async (...args: string[]) =>
      expect(await clone.tryGit('push', 'origin', ...args)).toMatchObject({ ok: true });
    const read = async (): Promise<RemoteState> => {
      const { heads } = await forge.branches(origin);
      return {
        origin,
        heads,
        defaultBranch: 'main',
        base: heads.get('main')!,
        readAt: new Date().toISOString(),
      };
    };
    clone.git('checkout', '-b', branch);
    clone.commit({ 'a.txt': 'a' });
    const head = clone.commit({ 'b.txt': 'b' });
    clone.git('checkout', 'main');
    clone.commit({ 'other.txt': 'other' });
    await push(branch, 'main');
    const opened = await forge.openPullRequest(await read(), {
      branch,
      base: 'main',
      head,
      title: 'Title',
      body: 'Body',
      given: {},
    });
    const follow = async () => forge.followPullRequest(await read(), { number: 1, ...opened });
    const known = { number: 1, ...opened };
    const prepare = async (pull = known, by = 'Ada') => prepareUpdate(mirrors, await read(), pull, by);
    const update = (prepared) => pushUpdate(forge, mirrors, prepared);
    return {
      forge,
      prepare,
      update,
      origin,
      clone,
      branch,
      head,
      opened,
      known,
      push,
      read,
      follow,
      conclude,
      hosted,
    };
  }

  test('it finds a repository by its URL, lists its branches, and gives git access to it', async () => {
    const { forges, forge, origin, clone, hosted } = await create();
    const { forgeId, ...located } = await forges.locate(origin.url);
    expect(located).toEqual({ forge: origin.forge, url: origin.url });
    expect(String(forgeId)).toMatch(hosted ? /^\d+$/ : 'null');
    expect((await forges.locate('https://elsewhere.invalid/acme/app.git')).forge).toBe('git');
    expect(forge.hostsPullRequests).toBe(hosted !== undefined);

    expect(await forge.branches(origin)).toEqual({
      place: hosted && (await forge.locate(origin.url)),
      defaultBranch: 'main',
      heads: new Map([['main', clone.head()]]),
    });
    await expect(
      forge.branches({ ...origin, name: 'acme/absent', url: `${origin.url}-absent` }),
    ).rejects.toBeInstanceOf(Failure);

    const { url, authorization } = await forge.access(origin, 'read');
    const header = authorization ? ['-c', `http.extraHeader=Authorization: ${authorization}`] : [];
    expect((await clone.tryGit(...header, 'ls-remote', url)).output).toContain(clone.head());
  });

  test('a pull request opens from a branch with punctuation, is found and polled, and follows its branch', async () => {
    const branch = '#12-feat(x)+b@c,d';
    const { forge, origin, clone, head, opened, known, push, follow, hosted } = await withPullRequest(branch);
    expect(opened).toMatchObject({
      repository: origin.name,
      branch,
      base: 'main',
      head,
      state: 'open',
      title: 'Title',
    });
    expect(await forge.findPullRequest(origin, { number: 1, branch })).toMatchObject(
      hosted ? { pull: { number: 1, branch, head, state: 'open' } } : { branch },
    );
    await expect(forge.findPullRequest(origin, {})).rejects.toMatchObject({ code: 'bad_request' });
    expect(await forge.pollPullRequest(origin, known)).toEqual({ state: 'open', head, base: 'main' });

    clone.git('checkout', branch);
    const moved = clone.commit({ 'c.txt': 'c' });
    await push(branch);
    expect(await follow()).toEqual({ state: 'open', head: moved });
  });

  test.each<[string, (branch: string) => string[]]>([
    ['merge', (branch) => ['merge', '--no-edit', branch]],
    ['squash', (branch) => ['merge', '--squash', branch]],
    ['rebase', (branch) => ['cherry-pick', `main..${branch}`]],
  ])('a %s counts as merged, also once the branch is deleted', async (_how, command) => {
    const { clone, branch, head, push, follow, conclude } = await withPullRequest();
    clone.git(...command(branch));
    clone.commit({});
    await push('main');
    await conclude?.('merged');
    expect(await follow()).toEqual({ state: 'merged', head });
    await push('--delete', branch);
    expect(await follow()).toEqual({ state: 'merged', head });
  });

  test('a last commit that was merged before anyone looked is the merged head', async () => {
    const { clone, branch, push, follow, conclude } = await withPullRequest();
    clone.git('checkout', branch);
    const head = clone.commit({ 'a.txt': 'rewritten' });
    clone.git('checkout', 'main');
    clone.git('merge', '--squash', branch);
    clone.commit({});
    await push('main', branch);
    await conclude?.('merged');
    expect(await follow()).toEqual({ state: 'merged', head });
  });

  test('work that was deleted or reset away is closed, not merged', async () => {
    const { branch, head, push, follow, conclude } = await withPullRequest();
    await push('--force', `main:${branch}`);
    await conclude?.('closed');
    expect(await follow()).toEqual({ state: 'closed', head });
    await push('--delete', branch);
    expect(await follow()).toEqual({ state: 'closed', head });
  });

  const request = { method: undefined, title: 'Title', note: 'Merged anyway', by: 'Ada' };

  test.each([
    [undefined, 2],
    ['squash' as const, 1],
  ])('it merges with the method %s, once', async (method, parents) => {
    const { forge, clone, head, known, read, follow } = await withPullRequest();
    const before = await read();
    await forge.checkMerge(before, known, method);
    expect((await read()).base).toBe(before.base);
    const commit = await forge.merge(before, known, { ...request, method });
    expect(await follow()).toEqual({ state: 'merged', head });
    for (const remote of [before, await read()]) await forge.merge(remote, known, { ...request, method });
    expect((await read()).base).toBe(commit);
    await clone.tryGit('pull', '--ff-only', 'origin', 'main');
    expect(clone.git('log', '-1', '--format=%P').split(' ')).toEqual([before.base, head].slice(0, parents));
    expect(clone.git('ls-files').split('\n')).toEqual(['README.md', 'a.txt', 'b.txt', 'other.txt']);
    expect(clone.git('log', '-1', '--format=%B')).toContain(request.note);
  });

  test('it merges nothing once the head has moved, before its read or after', async () => {
    const { forge, clone, branch, known, push, read } = await withPullRequest();
    const before = await read();
    clone.git('checkout', branch);
    clone.commit({ 'c.txt': 'unreviewed' });
    await push(branch);
    const moved = { status: 409, code: 'head_moved' };
    await expect(forge.merge(before, known, request)).rejects.toMatchObject(moved);
    await expect(forge.merge(await read(), known, request)).rejects.toMatchObject(moved);
    await expect(forge.checkMerge(await read(), known, undefined)).rejects.toMatchObject(moved);
    expect((await read()).base).toBe(before.base);
  });

  test('it names the files of a conflict', async () => {
    const { forge, clone, known, push, read, prepare } = await withPullRequest();
    const base = clone.commit({ 'b.txt': 'theirs' });
    await push('main');
    const conflict = { status: 409, code: 'merge_conflict', message: expect.stringContaining('b.txt') };
    await expect(forge.checkMerge(await read(), known, undefined)).rejects.toMatchObject(conflict);
    await expect(forge.merge(await read(), known, request)).rejects.toMatchObject(conflict);
    await expect(prepare()).rejects.toMatchObject(conflict);
    expect((await read()).base).toBe(base);
  });

  test('two updates at once merge the base into the branch once, with its workflow files', async () => {
    const { clone, branch, head, known, push, follow, prepare, update } = await withPullRequest();
    const base = clone.commit({ '.github/workflows/ci.yml': 'on: push\n' });
    await push('main');
    const updates = [await prepare(), await prepare(known, 'Bob')];
    await Promise.all(updates.map(update));
    const updated = await follow();
    expect(updates.map((one) => ({ state: 'open', head: one!.commit }))).toContainEqual(updated);
    expect(await prepare({ ...known, ...updated })).toBeUndefined();
    await clone.tryGit('fetch', 'origin');
    expect(clone.git('log', '-1', '--format=%P %s', updated.head)).toBe(
      `${head} ${base} Merge branch 'main' into ${branch}`,
    );
    expect(clone.git('diff', '--name-only', base, updated.head)).toBe('a.txt\nb.txt');
  });

  test('an update leaves alone a branch that has moved forwards or back, and one in a fork', async () => {
    const { clone, branch, head, known, push, read, prepare, update } = await withPullRequest();
    const prepared = await prepare();
    clone.git('checkout', branch);
    for (const moved of [clone.commit({ 'c.txt': 'c' }), clone.git('rev-parse', `${head}^`)]) {
      await push('--force', `${moved}:${branch}`);
      await expect(update(prepared)).rejects.toMatchObject({ status: 409, code: 'head_moved' });
      expect((await read()).heads.get(branch)).toBe(moved);
    }
    await expect(prepare({ ...known, branch: 'eve:fix' })).rejects.toMatchObject({ code: 'branch_in_fork' });
  });

  test('it reads an issue with LF line ends, and refuses one that is not there', async () => {
    const { forge, origin, hosted } = await create();
    await expect(forge.readIssue(origin, 99)).rejects.toBeInstanceOf(Refusal);
    if (!hosted) return;
    const number = await hosted.issue('It breaks', 'One\r\nTwo');
    expect(await forge.readIssue(origin, number)).toMatchObject({
      number,
      title: 'It breaks',
      body: 'One\nTwo',
    });
  });

  test("the evidence comment stays one, and the discussion holds only people's comments", async () => {
    const { forge, origin, known, hosted } = await withPullRequest();
    expect(await forge.readDiscussion(origin, known)).toEqual({ comments: [], evidence: [] });
    const write = (text: string) => forge.writeComment(origin, known, COMMENT_MARKER + text);
    // Each of the two finds no comment, and makes one.
    await Promise.all([write('first'), write('first')]);
    expect(await hosted?.comments()).toEqual(hosted && [`${COMMENT_MARKER}first`]);
    await write('second');
    const login = await hosted?.comment('Rename it');
    const discussion = await forge.readDiscussion(origin, known);
    expect(discussion).toMatchObject({
      comments: hosted ? [{ login, text: 'Rename it' }] : [],
      evidence: hosted ? [`${COMMENT_MARKER}second`] : [],
    });
    expect(await forge.readDiscussion(origin, known)).toEqual(discussion);
    if (!hosted) return;
    expect(await hosted.comments()).toEqual([`${COMMENT_MARKER}second`, 'Rename it']);
  });

  test('its checks are apart from the status that carries our verdict', async () => {
    const { forge, origin, clone, hosted } = await create();
    const head = clone.head();
    await forge.writeStatus(origin, head, { verdict: 'pass', rows: [] });
    await hosted?.failCheck(head, 'unit');
    const { checks, status } = await forge.readChecks(origin, head);
    expect(checks).toEqual(hosted ? [{ name: 'unit', state: 'fail' }] : []);
    expect(status && statusKey(head, status)).toBe(hosted && verdictKey(head, { verdict: 'pass', rows: [] }));
    expect((await hosted?.statuses()) ?? []).toEqual(forge.writesStatuses ? [head] : []);
  });

  test('a webhook says where to look, and only for the bytes that were signed', async () => {
    const { forge, origin, hosted } = await create();
    expect(forge.webhooks).toHaveLength(hosted ? 1 : 0);
    for (const webhook of forge.webhooks) {
      const { headers, body } = hosted!.commentDelivery();
      expect(await webhook.receive(headers, async () => body)).toEqual({
        url: origin.url,
        forgeId: (await forge.locate(origin.url))!.forgeId,
        isPush: false,
        isIssue: false,
        pullNumber: 1,
      });
      await expect(webhook.receive(headers, async () => `${body} `)).rejects.toMatchObject({ status: 401 });
      await expect(webhook.receive({}, async () => body)).rejects.toMatchObject({ status: 401 });
    }
  });
}
