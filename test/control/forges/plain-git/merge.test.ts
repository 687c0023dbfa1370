import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { Mirrors } from '../../../../control/forges/mirrors.ts';
import { openForges } from '../../../../control/forges/registry.ts';
import { ControlSettings } from '../../../../shared/schemas/settings.ts';
import { temporaryFolder, TestRepository, type Files } from '../../../support/git.ts';

/** A checkout on `main` that is itself the origin, as under `outerlayer dev`. */
async function withCheckout(onBase: Files = {}, change: (checkout: TestRepository) => void = () => {}) {
  const checkout = TestRepository.create({ 'a.txt': 'one\n', 'other.txt': 'other\n', ...onBase });
  const base = checkout.head();
  checkout.git('checkout', '-b', 'topic');
  change(checkout);
  const head = checkout.commit({ 'a.txt': 'two\n', 'new.txt': 'new\n' });
  checkout.git('checkout', 'main');
  const origin = { factory: 'acme', name: 'acme/app', url: checkout.folder, forge: 'git' as const };
  const forge = (await openForges(ControlSettings.parse({}), new Mirrors(temporaryFolder()))).of(origin);
  const read = async () => ({
    ...(await forge.branches(origin)),
    origin,
    defaultBranch: 'main',
    base,
    readAt: '',
  });
  const merge = async (remote?: Awaited<ReturnType<typeof read>>) =>
    forge.merge(
      remote ?? (await read()),
      { number: 1, branch: 'topic', base: 'main', head },
      { method: undefined, title: 'Two', note: undefined, by: 'Ada' },
    );
  const file = (name: string) => join(checkout.folder, name);
  const state = () => ({ main: checkout.head('main'), status: checkout.git('status', '--porcelain') });
  return { checkout, base, read, merge, file, state };
}

test.each(['refuse', 'ignore'])(
  'a clean checkout follows its branch, with denyCurrentBranch=%s',
  async (policy) => {
    const { checkout, merge, file, state } = await withCheckout();
    checkout.git('config', 'receive.denyCurrentBranch', policy);
    writeFileSync(file('notes.txt'), 'untracked');
    const commit = await merge();
    expect(state()).toEqual({ main: commit, status: '?? notes.txt' });
    expect(readFileSync(file('a.txt'), 'utf8')).toBe('two\n');
    expect(checkout.git('log', '-1', '--format=%an: %s')).toBe("Ada: Merge branch 'topic'");
  },
);

test('a linked working tree follows its branch', async () => {
  const { checkout, merge, state } = await withCheckout();
  const tree = join(temporaryFolder(), 'tree');
  checkout.git('checkout', '-b', 'elsewhere');
  checkout.git('worktree', 'add', tree, 'main');
  expect({ main: await merge(), status: '' }).toEqual(state());
  expect(checkout.git('-C', tree, 'status', '--porcelain')).toBe('');
  expect(readFileSync(join(tree, 'a.txt'), 'utf8')).toBe('two\n');
});

test.each([
  ['other.txt', 'uncommitted changes'],
  ['new.txt', 'new.txt'],
])('unsaved work in %s stops the merge, and is kept', async (name, cause) => {
  const { checkout, base, merge, file } = await withCheckout();
  writeFileSync(file(name), 'mine');
  await expect(merge()).rejects.toMatchObject({
    code: 'branch_checked_out',
    message: expect.stringContaining(cause),
  });
  expect([checkout.head(), readFileSync(file(name), 'utf8')]).toEqual([base, 'mine']);
  expect(readFileSync(file('a.txt'), 'utf8')).toBe('one\n');
});

/** The base tracks `lib/index.js` and `notes`. The branch removes `gone`, and adds `added`. */
async function withIgnoredFile(mine: string, gone: string, added: string) {
  const made = await withCheckout({ 'lib/index.js': '', notes: '' }, (checkout) => {
    checkout.git('rm', '-r', '--ignore-unmatch', gone);
    checkout.commit({ [added]: 'theirs' });
  });
  mkdirSync(made.file('.git/info'), { recursive: true });
  writeFileSync(made.file('.git/info/exclude'), `/${mine}\n`);
  mkdirSync(dirname(made.file(mine)), { recursive: true });
  writeFileSync(made.file(mine), 'mine');
  return made;
}

test.each([
  ['.env', 'nothing', '.env'],
  ['clé 1/.env', 'nothing', 'clé 1/.env'],
  ['cache', 'nothing', 'cache/deep/file'],
  ['data/deep/rows.db', 'nothing', 'data'],
  ['lib/local.js', 'lib', 'lib'],
])('the ignored %s stops a merge that removes %s and adds %s, and is kept', async (mine, gone, added) => {
  const { checkout, base, merge, file } = await withIgnoredFile(mine, gone, added);
  await expect(merge()).rejects.toMatchObject({
    code: 'branch_checked_out',
    message: expect.stringContaining(mine),
  });
  expect([checkout.head(), readFileSync(file(mine), 'utf8')]).toEqual([base, 'mine']);
});

test.each([
  ['.env', 'lib', 'lib'],
  ['.env', 'notes', 'notes/today'],
  ['lib/local.js', 'lib', 'lib/new.js'],
])('the ignored %s outlasts a merge that removes %s and adds %s', async (mine, gone, added) => {
  const { merge, file } = await withIgnoredFile(mine, gone, added);
  await merge();
  expect([mine, added].map((name) => readFileSync(file(name), 'utf8'))).toEqual(['mine', 'theirs']);
});

test.each(['--assume-unchanged', '--skip-worktree'])(
  'an edit that %s hides stops the merge',
  async (flag) => {
    const { checkout, merge, file } = await withCheckout();
    checkout.git('update-index', flag, 'a.txt');
    writeFileSync(file('a.txt'), 'my own');
    await expect(merge()).rejects.toMatchObject({ code: 'branch_checked_out' });
    expect(readFileSync(file('a.txt'), 'utf8')).toBe('my own');
  },
);

test('a branch that is being rebased is not moved', async () => {
  const { checkout, base, merge, state } = await withCheckout();
  checkout.git('config', 'receive.denyCurrentBranch', 'ignore');
  await checkout.tryGit('rebase', '--root', '--exec', 'false');
  await expect(merge()).rejects.toMatchObject({ code: 'branch_checked_out' });
  expect(state()).toEqual({ main: base, status: '' });
});

test('the files are put back when the branch is locked', async () => {
  const { base, merge, file, state } = await withCheckout();
  writeFileSync(file('.git/refs/heads/main.lock'), '');
  await expect(merge()).rejects.toMatchObject({ code: 'merge_refused' });
  expect(state()).toEqual({ main: base, status: '' });
  rmSync(file('.git/refs/heads/main.lock'));
  expect({ main: await merge(), status: '' }).toEqual(state());
});

test("a protected branch's refusal has the origin's words", async () => {
  const { base, merge, file, state } = await withCheckout();
  mkdirSync(file('.git/hooks'));
  writeFileSync(file('.git/hooks/pre-receive'), '#!/bin/sh\necho main is protected\nexit 1\n', {
    mode: 0o755,
  });
  await expect(merge()).rejects.toMatchObject({
    code: 'merge_refused',
    message: expect.stringContaining('main is protected'),
  });
  expect(state()).toEqual({ main: base, status: '' });
});

test.each(['true', 'false'])(
  'a base that moves after the read is kept, with advertiseAtomic=%s',
  async (atomic) => {
    const { checkout, read, merge, state } = await withCheckout();
    checkout.git('config', 'receive.advertiseAtomic', atomic);
    const remote = await read();
    const moved = checkout.commit({ 'other.txt': 'moved\n' });
    await expect(merge(remote)).rejects.toMatchObject({ code: 'base_moved' });
    expect(state()).toEqual({ main: moved, status: '' });
    await merge();
    expect(checkout.git('rev-parse', 'main^')).toBe(moved);
  },
);
