import { expect, test } from 'vitest';
import { deriveImage, hasDocker } from '../../support/docker.ts';
import { addLongBranch, TestRepository } from '../../support/git.ts';
import { COMMIT_AND_PUSH, gate, hostCheck, statesOf } from '../../support/home.ts';
import { shareStack } from '../../support/shared-stack.ts';

const stack = shareStack();

const LOG = 'checks/environment.log';
const REPORT = `git status --porcelain --branch; git for-each-ref; git ls-files --eol; cat *.txt; ls .git/objects/info; git fsck --no-dangling 2>&1`;

const AS_NEW = hostCheck(
  'as-new',
  `git clone -q -b "$OUTERLAYER_BRANCH" "$(git remote get-url origin)" /tmp/new && git -C /tmp/new branch -q main origin/main &&
      (${REPORT}) > /tmp/here && (cd /tmp/new; ${REPORT}) | diff - /tmp/here && test -f built.txt`,
);

/** So large that it is cloned from a seed, and by the checks' sandbox while the build runs. */
function largeRepository() {
  const repository = TestRepository.create({ ...AS_NEW, 'kept.txt': 'kept\n', 'dropped.txt': 'dropped\n' });
  addLongBranch(repository);
  return repository;
}

test("the checks' early clone becomes what a new one would be, and is replaced when it cannot or is gone", async () => {
  const { home } = await stack();
  const repository = largeRepository();
  let count = 0;
  async function checked(change: string, meanwhile: () => unknown = () => {}) {
    const command = `${gate(`go-${++count}`)}; ${change}; ${COMMIT_AND_PUSH}`;
    const item = await home.item(repository, { overrides: { command } });
    await home.build(item);
    await home.printed(`at go-${count}`);
    await home.printed(`Checked out outerlayer/local/${item} at ${repository.head()}`, LOG);
    meanwhile();
    home.openGate(`go-${count}`);
    expect(statesOf(await home.ended(item)), home.jobFile('checks/as-new.log')).toEqual({ 'as-new': 'pass' });
  }
  repository.git('branch', 'old');
  repository.git('tag', 'old-tag');

  await checked('rm dropped.txt; touch new.txt', () => {
    repository.git('branch', '-D', 'old');
    repository.git('tag', '-d', 'old-tag');
    repository.commit({ 'later.txt': 'later\n' });
    repository.git('tag', 'new-tag');
  });
  await checked(`echo 'kept.txt text eol=crlf' > .gitattributes`);
  await checked('true', () => {
    const early = home.processes().filter(({ command }) => /^\S*bwrap .*sandboxes\/checks-/.test(command));
    expect(early).not.toEqual([]);
    process.kill(early[0]!.pid, 'SIGKILL');
  });
});

test('what the build pushed is cloned before the checks begin, and catches up with refs that move meanwhile', async () => {
  const { home } = await stack();
  const tests = JSON.stringify({ command: `${gate('fetch')}; git fetch -q` });
  const repository = TestRepository.create({ ...AS_NEW, '.outerlayer/tests.yaml': tests });
  const item = await home.item(repository, { overrides: { command: COMMIT_AND_PUSH } });
  await home.build(item);
  const branch = `outerlayer/local/${item}`;
  await expect.poll(() => repository.branches()).toContain(branch);
  await home.printed(`Checked out ${branch} at ${repository.head(branch)}`, LOG);

  repository.git('tag', 'new-tag');
  await expect
    .poll(async () => (home.openGate('fetch'), (await home.show(item)).claims[0].endedAt))
    .toBeDefined();

  expect(statesOf(await home.show(item))['as-new'], home.jobFile('checks/as-new.log')).toBe('pass');
});

test.skipIf(!hasDocker())("an image's user starts both clones from a read-only seed", async () => {
  const seeded = `pack=$(ls /outerlayer/.seeds/local/*/objects/pack/*.pack) &&
    test -f ".git/objects/pack/$(basename "$pack")" && grep ' /outerlayer/.seeds [^ ]* ro,' /proc/mounts`;
  const repository = TestRepository.create(hostCheck('seeded', seeded));
  addLongBranch(repository);
  const image = await deriveImage('seed-user', ['USER builder']);
  const overrides = {
    isolation: 'builtin:container',
    image,
    command: `(${seeded}) || exit 1; ${COMMIT_AND_PUSH}`,
  };
  const { home } = await stack();
  const item = await home.item(repository, { overrides });
  await home.build(item);
  expect(statesOf(await home.ended(item)), home.jobFile('command.log')).toEqual({ seeded: 'pass' });
});
