import { mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { changeAt, changesIn, type Change } from './changes.ts';
import { Draft } from './draft.ts';
import { readable, Repository } from './repository.ts';
import { addedWorkingTrees, stashes, unpushedBranches } from './tips.ts';

export interface Collecting {
  /** An empty folder. */
  scratch: string;
  /** The stamps, by path, of the changes that set-up made. They are not the agent's work. */
  baseline: Map<string, string>;
  /** How many bytes of changed files are read at most. The smallest files come first. */
  maxFileBytes: number;
}

export interface Collected {
  patch: string;
  /** The files that were too large to read. */
  leftOut: string[];
}

/**
 * All that a checkout has and `pushed` lacks, as one patch on `pushed`: its commits and files, then its other
 * working trees, branches and stashes, and then the same of each submodule.
 */
export function collect(
  repository: Repository,
  pushed: string,
  options: Collecting,
  prefix: string = '',
): Collected {
  const draft = new Draft(repository, mkdtempSync(join(options.scratch, 'draft-')), pushed);
  const others = addedWorkingTrees(repository);
  const sharedWith = (commit: string): string => repository.attempt(['merge-base', pushed, commit]) ?? pushed;
  const heads: string[] = [];
  const inner: Collected[] = [];
  const leftOut: string[] = [];

  for (const workingTree of [repository, ...others.map((folder) => new Repository(folder))]) {
    const head = workingTree.commitOf('HEAD') ?? pushed;
    // What the origin has on another branch is not lost.
    const hasOwnCommits = repository.line('rev-list', '-1', head, '--not', '--remotes', pushed) !== '';
    const from = hasOwnCommits ? sharedWith(head) : head;
    const changes = [...changesIn(workingTree, others), ...committedLfsFiles(workingTree, from, head)].filter(
      ({ path, stamp, kind }) => kind === 'submodule' || options.baseline.get(prefix + path) !== stamp,
    );
    const [kept, tooLarge] = withinSize(changes, options.maxFileBytes);
    const tree = draft.treeOf(workingTree, head, kept);
    if (workingTree === repository) draft.takeWhole(from, tree);
    else draft.takeOrKeepApart(`worktree-${basename(workingTree.folder)}`, from, tree);
    heads.push(head);
    leftOut.push(...tooLarge.map(({ path }) => prefix + readable(path)));
    for (const { path, kind } of kept) {
      if (kind === 'submodule') inner.push(collectSubmodule(workingTree, path, pushed, options, prefix));
    }
  }
  for (const tip of [
    ...unpushedBranches(repository, [pushed, ...heads]),
    ...stashes(repository, draft.emptyTree()),
  ]) {
    draft.takeOrKeepApart(tip.name, tip.from ?? sharedWith(tip.commit), tip.commit);
  }
  return {
    patch: draft.patchFrom(pushed, prefix) + inner.map(({ patch }) => patch).join(''),
    leftOut: [...leftOut, ...inner.flatMap((one) => one.leftOut)],
  };
}

/** A submodule cannot be pushed to, so its work goes into the patch as changes to its files. */
function collectSubmodule(
  parent: Repository,
  path: string,
  pushed: string,
  options: Collecting,
  prefix: string,
): Collected {
  const submodule = parent.within(path);
  const head = submodule.commitOf('HEAD');
  if (head === undefined) return { patch: '', leftOut: [] };
  const recorded = parent.attempt(['rev-parse', '--verify', `${pushed}:${readable(path)}`]) ?? [];
  const own = submodule.line(
    'rev-list',
    '--ignore-missing',
    '--boundary',
    head,
    '--not',
    '--remotes',
    ...[recorded].flat(),
  );
  return collect(submodule, /(?<=^-)\w+/m.exec(own)?.[0] ?? head, options, `${prefix}${readable(path)}/`);
}

/** Such a file is a pointer in its commit, and only this sandbox has its content. */
function committedLfsFiles(workingTree: Repository, from: string, head: string): Change[] {
  if (from === head) return [];
  const input = workingTree.run(['diff-tree', '-r', '-z', '--name-only', from, head]);
  const filters = workingTree.run(['check-attr', '-z', '--stdin', 'filter'], { input });
  return Array.from(filters.matchAll(/([^\0]+)\0filter\0lfs\0/g), ([, path = '']) =>
    changeAt(workingTree, path),
  );
}

function withinSize(changes: Change[], maxBytes: number): [kept: Change[], tooLarge: Change[]] {
  const sorted = changes.toSorted((one, other) => one.bytes - other.bytes);
  let total = 0;
  const count = sorted.filter(({ bytes }) => (total += bytes) <= maxBytes).length;
  return [sorted.slice(0, count), sorted.slice(count)];
}
