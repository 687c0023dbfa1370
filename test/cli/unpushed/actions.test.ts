import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { packageFile } from '../../../shared/system/package-files.ts';
import { gitShell, temporaryFolder, TestRepository } from '../../support/git.ts';
import { quoted } from '../../support/small-shell.ts';
import { hasSystemProgram } from '../../support/system-programs.ts';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\n';

/** A checkout on the branch `work`, as a sandbox has it, and the sandbox's own command to run in it. */
function checkOut(prepare = ':') {
  const origin = TestRepository.bare({ 'a.txt': LINES, 'b.txt': 'b\n', '.gitignore': '*.log\n' });
  const home = temporaryFolder();
  const env = [
    `PATH=${process.env.PATH}`,
    `HOME=${home}`,
    'GIT_CONFIG_NOSYSTEM=1',
    `ORIGIN=${origin.folder}`,
  ];
  const run = (cwd: string, argv: string[], input?: Buffer) => {
    const { ok, stdout, stderr } = gitShell().runSync({
      line: quoted('env', '-i', ...env, ...argv),
      cwd,
      input,
    });
    if (!ok) throw new Error(stderr);
    return stdout.toString();
  };
  const sh = (cwd: string, line: string, input?: Buffer) => run(cwd, ['sh', '-ec', line], input);
  sh(
    home,
    `printf '[user]\nname=Build\nemail=build@example.com\n[protocol "file"]\nallow=always\n' > .gitconfig
    git clone -q $ORIGIN app; cd app; ${prepare}; git checkout -qb work`,
  );
  const folder = join(home, 'app');
  const place = {
    url: origin.folder,
    branch: 'work',
    start: origin.head('main'),
    baselineFile: join(home, 'baseline'),
    objects: join(home, 'objects'),
  };
  const command = (action: string, cwd = folder, work: object = {}) =>
    run(cwd, [
      process.execPath,
      packageFile('dist/sandbox/outerlayer.cjs'),
      'unpushed',
      action,
      JSON.stringify({ ...place, ...work }),
    ]);
  const save = () => JSON.parse(command('fetch-and-save'));
  /** A new clone of what the origin has after `meanwhile`, with the checkpoint restored after `setUp`. */
  const restored = ({ meanwhile = ':', setUp = ':' } = {}) => {
    const { commit, from } = save();
    const copy = temporaryFolder();
    const revisions = `printf '${commit}\\n${from}\\n^${place.start}\\n'`;
    sh(
      folder,
      `${revisions} | GIT_OBJECT_DIRECTORY=${place.objects} git pack-objects -q --revs --stdout > ../pack; ${meanwhile}`,
    );
    sh(
      copy,
      `git clone -q $ORIGIN .; git checkout -q work 2>/dev/null || git checkout -qb work
      git submodule -q update --init || :; git index-pack --stdin < ${home}/pack; ${setUp}`,
    );
    return {
      how: command('restore', copy, { commit, from }),
      read: (path: string) => readFileSync(join(copy, path), 'utf8'),
      run: (line: string) => sh(copy, line),
    };
  };
  return { origin, place, folder, agent: (line: string) => sh(folder, line), command, save, restored };
}

const commit = (line: string) => `${line}; git add -A; git commit -qm Change`;
const PUSH = 'git push -q origin work';
const personPushes = (line: string) =>
  `(git clone -qb work $ORIGIN ../theirs; cd ../theirs; git config user.email person@example.com; ${commit(line)}; ${PUSH})`;

const LOG = 'git log --format=%s; git status --porcelain';
const baseMoves = (line: string) =>
  `(git clone -q $ORIGIN ../base; cd ../base; ${line}; git commit -qam Base; git push -q)`;

describe('a checkpoint', () => {
  test('gives commits as the same commits, and edits as edits', () => {
    const { agent, restored } = checkOut();
    agent(
      `for n in 1 2 3; do echo $n > c.txt; git add -A; git commit -qm "Step $n"; done; echo edited >> b.txt`,
    );
    const copy = restored();
    expect(copy.run(LOG)).toBe('Step 3\nStep 2\nStep 1\nStart\n M b.txt\n');
    expect([copy.how, copy.run('git rev-parse HEAD')]).toEqual(['as it was', agent('git rev-parse HEAD')]);
  });

  test("changes nothing in the agent's repository", () => {
    const { agent, command } = checkOut();
    agent(
      `${commit('echo 1 > c.txt')}; echo 2 > a.txt; git stash -q; echo staged > b.txt; git add b.txt; touch a.txt new.txt`,
    );
    const listing = 'find . -type f -exec sha1sum {} + | sort';
    const before = agent(listing);
    expect(JSON.parse(command('save')).commit).toBeDefined();
    expect(agent(listing)).toBe(before);
  });

  test('is the same commit while nothing changes', () => {
    const { agent, save } = checkOut();
    agent('echo edited >> a.txt');
    const first = save().commit;
    agent('touch a.txt');
    expect(save().commit).toBe(first);
  });

  test.each([
    ['a person has pushed', `${PUSH}; `, personPushes('sed -i s/one/ONE/ a.txt; git rm -q b.txt'), 'Change'],
    ['the base has moved', '', baseMoves('sed -i s/one/ONE/ a.txt; git rm -q b.txt'), 'Base'],
  ])('is rebased when %s since', (_name, first, meanwhile, theirs) => {
    const { agent, restored } = checkOut();
    agent(
      `${first}sed -i s/three/THREE/ a.txt; git rm -q b.txt; git commit -qam Mine -m Why; sed -i s/nine/NINE/ a.txt`,
    );
    const copy = restored({ meanwhile });
    expect([copy.how, copy.run(LOG)]).toEqual(['rebased', `Mine\n${theirs}\nStart\n M a.txt\n`]);
    expect(copy.run('grep [A-Z] a.txt; git log -1 --format="%an %b"')).toBe(
      'ONE\nTHREE\nNINE\nBuild Why\n\n',
    );
  });

  test('stays behind a base that it conflicts with, while nothing of it is pushed', () => {
    const { agent, restored } = checkOut();
    agent(commit('echo mine > b.txt'));
    const copy = restored({ meanwhile: baseMoves('echo theirs > b.txt') });
    expect([copy.how, copy.run(LOG), copy.read('b.txt')]).toEqual(['as it was', 'Change\nStart\n', 'mine\n']);
  });

  test("goes onto a branch of its own when it conflicts with a person's push", () => {
    const { agent, restored } = checkOut();
    agent(`${PUSH}; echo mine > b.txt`);
    const copy = restored({ meanwhile: personPushes('echo theirs > b.txt') });
    expect([copy.how, copy.run('cat b.txt; git show unpushed-work:b.txt')]).toEqual([
      'aside',
      'theirs\nmine\n',
    ]);
  });

  test('brings back no commit that a person took off the branch', () => {
    const { agent, restored } = checkOut();
    agent(`${commit('echo bad > bad.txt')}; ${PUSH}; echo good > good.txt`);
    expect(restored({ meanwhile: 'git push -qf origin main:work' }).run(LOG)).toBe('Start\n?? good.txt\n');
  });

  test('holds commits, edits, deletions, modes, links, binary files and odd names, and nothing ignored', () => {
    const { agent, restored } = checkOut();
    const listing =
      'find . -path ./.git -prune -o ! -name "*.log" ! -type d -printf "%p %m %l " -exec sha256sum {} \\; | sort';
    agent(`${commit('echo committed > c.txt')}; echo staged >> a.txt; git add a.txt; echo edited >> a.txt
      rm b.txt; mkdir b.txt; echo inner > b.txt/inner; printf '\\0\\377' > data.bin; printf 'caf\\351 \\r\\n' > "$(printf 'caf\\351')"
      echo x > '*'; echo x > ' -n "é"'; ln -s a.txt link; echo : > run.sh; chmod +x run.sh; echo noise > debug.log`);

    const copy = restored();

    expect(copy.run(listing)).toBe(agent(listing));
    expect(copy.run('ls')).not.toContain('debug.log');
  });

  test.each([
    [
      'a branch that was left',
      `git checkout -qb idea; ${commit('echo kept > new.txt')}; git checkout -q work`,
    ],
    ['a detached head', `git checkout -q --detach; ${commit('echo kept > new.txt')}`],
    ["the claim's branch, after a look at another", `${commit('echo kept > new.txt')}; git checkout -q main`],
    [
      'a detached head that was left',
      `git checkout -q --detach; ${commit('echo kept > new.txt')}; git checkout -q work`,
    ],
    [
      'a branch that went to another remote',
      `${commit('echo kept > new.txt')}; git init -q --bare ../fork; git remote add fork ../fork; git push -q fork work`,
    ],
    [
      'a checkout beside a broken working tree',
      'git worktree add -q ../tree; rm ../tree/.git; echo kept > new.txt',
    ],
    ['a stash', 'echo kept > new.txt; git stash -qu'],
    [
      'a stash that was applied and not dropped',
      'echo kept > new.txt; git add .; git stash -q; git stash apply -q',
    ],
    ['another working tree', 'git worktree add -q .trees/one; echo kept > .trees/one/new.txt'],
    ['a checkout whose git was killed', 'echo kept > new.txt; touch .git/index.lock'],
    [
      "a checkout with the agent's own settings",
      'git config diff.noprefix true; git config color.ui always; git config status.showUntrackedFiles no; echo kept > new.txt',
    ],
  ])('holds the work in %s', (_name, line) => {
    const { agent, restored } = checkOut();
    agent(line);
    const copy = restored();
    expect(copy.read('new.txt')).toBe('kept\n');
    expect(copy.run('git add -A; git diff --cached --name-status origin/main')).toBe('A\tnew.txt\n');
  });

  test('holds the files of a repository that a generator made inside the checkout', () => {
    const { agent, restored } = checkOut();
    agent('git init -q web; cd web; echo dist > .gitignore; echo page > index.html; echo built > dist');
    expect(restored().run('ls -A web; cat web/index.html')).toBe('.gitignore\nindex.html\npage\n');
  });

  test.each([':', PUSH])('holds those files when git has committed only a link to them (%s)', (then) => {
    const { agent, restored } = checkOut();
    agent(
      `git init -q web; (cd web; ${commit('echo page > index.html')}); ${commit(':')}; ${then}; echo junk > web/.git/index`,
    );
    expect(restored().read('web/index.html')).toBe('page\n');
  });

  test('is restored over what set-up wrote to the same files', () => {
    const { agent, restored } = checkOut();
    agent('echo ours > lock.json; echo ours >> a.txt; rm b.txt');
    const copy = restored({ setUp: 'echo set-up | tee lock.json a.txt other.txt' });
    expect(copy.run('cat lock.json other.txt; tail -2 a.txt; git status --porcelain')).toBe(
      'ours\nset-up\nnine\nours\n M a.txt\n D b.txt\n?? lock.json\n?? other.txt\n',
    );
  });

  test("gives way to an older version's patch, which is restored likewise", () => {
    const { agent, folder, command } = checkOut();
    agent('echo ours > lock.json; rm b.txt; git add -A; git diff --cached > ../patch; git reset -q --hard');
    agent('echo set-up | tee lock.json other.txt');
    expect(command('restore', folder, { patchFile: join(folder, '../patch') })).toBe('as it was');
    expect(agent('cat lock.json; git status --porcelain')).toBe(
      'ours\n D b.txt\n?? lock.json\n?? other.txt\n',
    );
  });

  test('holds the commits and edits in a submodule', () => {
    const library = TestRepository.bare({ 'lib.txt': 'lib\n' });
    const { agent, restored } = checkOut();
    agent(`${commit(`git submodule -q add ${library.folder} lib`)}; git push -q origin work work:main
      cd lib; ${commit('echo committed >> lib.txt')}; echo new > new.txt`);
    expect(restored().run('cat lib/lib.txt lib/new.txt')).toBe('lib\ncommitted\nnew\n');
  });

  test.skipIf(!hasSystemProgram('git-lfs', 'git-lfs'))(
    'holds the content of Git LFS files, not their pointers',
    () => {
      const { agent, restored } = checkOut('git lfs install');
      agent(`${commit("git lfs track '*.bin'; echo old > old.bin")}; ${PUSH}
      ${commit('echo first > new.bin')}; ${commit('echo committed > new.bin')}; echo edited > old.bin`);
      const copy = restored();
      expect(copy.run('cat new.bin old.bin; git status --porcelain')).toBe('committed\nedited\n M old.bin\n');
      expect(copy.run('git show HEAD^:new.bin | git lfs smudge')).toBe('first\n');
    },
  );

  test('keeps work that conflicts with the rest as a file', () => {
    const { agent, restored } = checkOut();
    agent('echo first > b.txt; git stash -q; echo second > b.txt');
    const copy = restored();
    expect(copy.read('b.txt')).toBe('second\n');
    expect(copy.run('git checkout -q b.txt; git apply unpushed-work/stash-0.patch; cat b.txt')).toBe(
      'first\n',
    );
  });

  test('undoes nothing that a person pushed meanwhile', () => {
    const { agent, restored } = checkOut();
    agent(
      `${PUSH}; ${personPushes('sed -i s/one/ONE/ a.txt; echo theirs > c.txt')}; ${commit('sed -i s/three/THREE/ a.txt')}`,
    );
    expect(restored().run('head -3 a.txt; cat c.txt')).toBe('ONE\ntwo\nTHREE\ntheirs\n');
  });

  test("has the agent's version of a commit that it amended after the push", () => {
    const { agent, restored } = checkOut();
    agent(`${commit('echo first > b.txt')}; ${PUSH}; echo second > b.txt; git commit -qa --amend -m Change`);
    expect(restored().read('b.txt')).toBe('second\n');
  });

  test('is empty when all is pushed, whatever set-up left and wherever HEAD is', () => {
    const { agent, command, save, restored } = checkOut();
    agent('echo generated > lock.json; echo touched >> b.txt');
    command('baseline');
    agent(`echo more >> a.txt; git commit -qm Change a.txt; ${PUSH}; git checkout -q main`);
    expect(save().commit).toBeUndefined();

    agent('echo "by the agent" > lock.json');
    expect(restored().run('git status --porcelain')).toBe('?? lock.json\n');
  });

  test('leaves out and names what is too large, and keeps the rest', () => {
    const { agent, save, restored } = checkOut();
    agent('truncate -s 50G disk.img; echo kept > new.txt');
    expect(save()).toMatchObject({ leftOut: 1, largest: ['disk.img'] });
    expect(restored().run('ls *.*')).toBe('a.txt\nb.txt\nnew.txt\n');
  });
});

describe('the push', () => {
  test.each([
    [
      'past a hook that refuses',
      `${commit('echo 1 > c.txt')}; printf '#!/bin/sh\\nexit 1' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push`,
    ],
    ['when HEAD is elsewhere', `${commit('echo 1 > c.txt')}; git checkout -q main`],
    [
      "in place of the build's own amended commit",
      `${commit('echo 1 > c.txt')}; ${PUSH}; echo 2 > c.txt; git commit -qa --amend -m Change`,
    ],
  ])("sends the branch's commits %s", (_name, line) => {
    const { origin, agent, command } = checkOut();
    agent(line);
    expect(command('push')).toBe('pushed 1 commit that the command did not push.');
    expect(origin.head('work')).toBe(agent('git rev-parse work').trim());
  });

  test('makes no branch for no commit', () => {
    const { origin, agent, command } = checkOut();
    agent('echo edited >> a.txt');
    expect([command('push'), origin.branches()]).toEqual(['', ['main']]);
  });

  test("drops no earlier claim's commit, but takes it rebased", () => {
    const { origin, place, agent, command } = checkOut();
    agent(`echo one > b.txt; git commit -qam Earlier; ${PUSH}`);
    place.start = origin.head('work');
    agent(`git checkout -qB work origin/main; ${commit('echo two > c.txt')}`);
    expect(() => command('push')).toThrow('of an earlier build');

    agent(`git cherry-pick ${place.start}; echo resolved > b.txt; git commit -qa --amend --no-edit`);
    expect(command('push')).toContain('pushed 2 commits');
  });

  test("drops no person's commit", () => {
    const { origin, agent, command } = checkOut();
    agent(`${PUSH}; ${personPushes('echo theirs > c.txt')}; ${commit('echo ours > d.txt')}`);
    const theirs = origin.head('work');
    expect(() => command('push')).toThrow('commits of someone else');
    expect(origin.head('work')).toBe(theirs);
  });
});
