import { expect, test } from 'vitest';
import type { Forge, Origin, Reading } from '../../../control/forges/forge.ts';
import { Failure } from '../../../shared/errors.ts';
import type { TestRepository } from '../../support/git.ts';

export interface ForgeUnderTest {
  forge: Forge;
  /** A repository on the forge whose default branch is `main`. */
  origin: Origin;
  /** A clone from which the test pushes to it. */
  clone: TestRepository;
  /** For a forge on which a button, not a push, ends pull request 1. */
  conclude?: (how: 'merged' | 'closed') => void;
}

/** What every forge must do. */
export function forgeContract(create: () => Promise<ForgeUnderTest>): void {
  async function withPullRequest(branch = 'outerlayer/acme/1') {
    const { forge, origin, clone, conclude } = await create();
    const push = async (...args: string[]) =>
      expect(await clone.tryGit('push', 'origin', ...args)).toMatchObject({ ok: true });
    const read = async (): Promise<Reading> => {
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
    return { origin, clone, branch, head, opened, push, follow, conclude };
  }

  test('it lists the branches and names the default', async () => {
    const { forge, origin, clone } = await create();
    expect(await forge.branches(origin)).toEqual({
      defaultBranch: 'main',
      heads: new Map([['main', clone.head()]]),
    });
  });

  test('a repository that is not there is a failure with a message', async () => {
    const { forge, origin } = await create();
    await expect(
      forge.branches({ ...origin, name: 'acme/absent', url: `${origin.url}-absent` }),
    ).rejects.toBeInstanceOf(Failure);
  });

  test('its access lets git read the repository', async () => {
    const { forge, origin, clone } = await create();
    const { url, authorization } = await forge.access(origin, 'read');
    const header = authorization ? ['-c', `http.extraHeader=Authorization: ${authorization}`] : [];
    expect((await clone.tryGit(...header, 'ls-remote', url)).output).toContain(clone.head());
  });

  test.each(['feat(x)-y', '#12-fix', 'a+b@c,d'])(
    'a pull request from %s opens and follows its branch',
    async (name) => {
      const { origin, clone, head, opened, push, follow } = await withPullRequest(name);
      expect(opened).toMatchObject({
        repository: origin.name,
        branch: name,
        base: 'main',
        head,
        state: 'open',
        title: 'Title',
      });
      clone.git('checkout', name);
      const moved = clone.commit({ 'c.txt': 'c' });
      await push(name);
      expect(await follow()).toEqual({ state: 'open', head: moved });
    },
  );

  test.each<[string, (branch: string) => string[]]>([
    ['merge', (branch) => ['merge', '--no-edit', branch]],
    ['squash', (branch) => ['merge', '--squash', branch]],
    ['rebase', (branch) => ['cherry-pick', `main..${branch}`]],
  ])('a %s counts as merged, also once the branch is deleted', async (_how, command) => {
    const { clone, branch, head, push, follow, conclude } = await withPullRequest();
    clone.git(...command(branch));
    clone.commit({});
    await push('main');
    conclude?.('merged');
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
    conclude?.('merged');
    expect(await follow()).toEqual({ state: 'merged', head });
  });

  test('work that was deleted or reset away is closed, not merged', async () => {
    const { branch, head, push, follow, conclude } = await withPullRequest();
    await push('--force', `main:${branch}`);
    conclude?.('closed');
    expect(await follow()).toEqual({ state: 'closed', head });
    await push('--delete', branch);
    expect(await follow()).toEqual({ state: 'closed', head });
  });
}
