import { writeFileSync } from 'node:fs';
import { execaSync } from 'execa';
import {
  CONFLICTING_BRANCH,
  LFS_OBJECTS,
  SUBMODULES_AFTER,
  SUBMODULES_BEFORE,
  type Restored,
  type SavedWork,
} from '../../shared/claims/unpushed.ts';
import { Failure } from '../../shared/errors.ts';
import { BYTES, type Repository } from './repository.ts';
import { Trees } from './trees.ts';

interface State {
  tip: string;
  /** The working tree. */
  tree: string;
}

/**
 * Puts saved work into a checkout that is on the item's branch as the origin has it: commits as commits, and edits as
 * edits. In a sandbox the work's version of a file wins over what set-up wrote. In a person's clone git refuses to overwrite one.
 */
export function restore(
  repository: Repository,
  branch: string,
  work: SavedWork,
  { isPersons = false } = {},
): Restored {
  const trees = new Trees(repository);
  const start = repository.line('rev-parse', '--verify', 'HEAD');
  const put = ({ tip, tree }: State): void => {
    const checkout = ['checkout', '--quiet', '--no-recurse-submodules'];
    const input = repository.run(['diff-tree', '-r', '-z', '--name-only', start, tree]);
    if (isPersons) {
      repository.run([...checkout, '--no-overwrite-ignore', '--detach', trees.commit(tree, [tip])]);
      repository.run(['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
    } else if (input) {
      repository.run([...checkout, '--no-overlay', tree, '--pathspec-from-file=-', '--pathspec-file-nul'], {
        input,
      });
    }
    repository.run(['reset', '--quiet', tip, '--']);
  };
  if ('patchFile' in work) {
    const isApplied = repository.attempt(['apply', '--whitespace=nowarn', work.patchFile]) !== undefined;
    if (isApplied) return 'as it was';
    // Set-up may have written one of its files.
    const tree = trees.patched(start, work.patchFile);
    if (!tree) return 'aside';
    put({ tip: start, tree });
    return 'as it was';
  }

  const { commit, from } = work;
  const saved = { tip: repository.line('rev-parse', '--verify', `${commit}^1`), tree: trees.of(commit) };
  const onlyGained = repository.isAncestor(from, start);
  const fits = start === from || (onlyGained && repository.isAncestor(start, saved.tip));
  const moved = fits ? undefined : rebased(trees, saved, { from, onto: start });
  // Where nothing of the item is pushed, only the base has moved, and the work can stay behind it.
  const canStay = fits || (onlyGained && repository.commitOf(`refs/remotes/origin/${branch}`) === undefined);
  restoreLfsObjects(repository, commit);
  if (!moved && !canStay) {
    const aside = saved.tree === trees.of(saved.tip) ? saved.tip : commit;
    if (!repository.isAncestor(aside, `refs/heads/${CONFLICTING_BRANCH}`))
      repository.run(['branch', CONFLICTING_BRANCH, aside]);
    return 'aside';
  }
  put(moved ?? saved);
  restoreSubmodules(repository, trees, commit);
  return moved ? 'rebased' : 'as it was';
}

/** Each commit keeps its author and message. One whose change `onto` has already is dropped. */
function rebased(
  trees: Trees,
  { tip, tree }: State,
  { from, onto }: Record<'from' | 'onto', string>,
): State | undefined {
  const { git } = trees;
  let head = onto;
  const commits = git.line(
    'rev-list',
    '--reverse',
    '--first-parent',
    '--parents',
    tip,
    `^${from}`,
    `^${onto}`,
  );
  for (const [commit = '', parent = trees.empty(), ...merged] of commits
    .match(/.+/g)
    ?.map((line) => line.split(' ')) ?? []) {
    const next = trees.merged(trees.of(head), parent, commit);
    if (next === undefined) return undefined;
    const parents = [head, ...merged.filter((one) => !git.isAncestor(one, head))];
    if (next === trees.of(head) && parents.length === 1) continue;
    const [, by = '', message = ''] =
      /^(author .*\ncommitter .*\n)(?:.+\n)*(\n[^]*)/m.exec(git.run(['cat-file', 'commit', commit])) ?? [];
    head = trees.write(
      'commit',
      `tree ${next}\n${parents.map((one) => `parent ${one}\n`).join('')}${by}${message}`,
    );
  }
  const edited = trees.merged(trees.of(head), tip, tree);
  return edited === undefined ? undefined : { tip: head, tree: edited };
}

function restoreLfsObjects(repository: Repository, commit: string): void {
  for (const id of repository.attempt(['ls-tree', commit + LFS_OBJECTS])?.match(/(?<= blob )\w+/g) ?? []) {
    const line = 'git cat-file blob "$1" | git lfs clean';
    const { failed, stderr } = execaSync('sh', ['-c', line, 'sh', id], {
      cwd: repository.folder,
      reject: false,
    });
    if (failed) throw new Failure(`The work has files in Git LFS, and git-lfs failed: ${stderr}`);
  }
}

/** Where the submodules no longer take their changes, these become a patch file. */
function restoreSubmodules(repository: Repository, trees: Trees, commit: string): void {
  const [before = '', after = ''] = [SUBMODULES_BEFORE, SUBMODULES_AFTER].map(
    (folder) => repository.attempt(['rev-parse', '--quiet', '--verify', commit + folder]) ?? trees.empty(),
  );
  const input = trees.patch(before, after);
  if (input === '' || repository.attempt(['apply', '--whitespace=nowarn'], { input }) !== undefined) return;
  writeFileSync(repository.pathOf('unpushed-submodules.patch'), input, { encoding: BYTES, flag: 'wx' });
}
