import { basename } from 'node:path';
import { Failure } from '../../shared/errors.ts';
import { changeAt, changesIn, type Change } from './changes.ts';
import { readable, Repository } from './repository.ts';
import { addedWorkingTrees, stashes, unpushedTips } from './tips.ts';
import { Trees } from './trees.ts';

/** Where work that conflicts with the rest is kept, as patch files. */
const CONFLICTS_FOLDER = 'unpushed-work';

export interface CollectOptions {
  /** The folder for new objects. */
  objects: string;
  /** The stamps, by path, of the changes that set-up made. They are not the agent's work. */
  baseline: Map<string, string>;
  /** How many bytes of changed files are read at most. The smallest files come first. */
  maxFileBytes: number;
}

export interface Collected {
  tree: string;
  /** Index entries for the submodules' changed files, below `before/` and `after/`. */
  beside: string[];
  /** The files that were too large to read, and the places that git could not. */
  leftOut: string[];
}

export interface CheckoutState {
  /** The commit whose tree the work is laid over. */
  tip: string;
  /** The commit of the origin that `tip` builds on. */
  from: string;
  /** The commit that the build began with. */
  start: string;
  /** Its folder in the outermost checkout, with a final `/`, when it is a submodule. */
  prefix: string;
}

/**
 * All that a checkout has and `tip` lacks, as one tree: its files, then its other working trees, branches and stashes.
 * The same of each submodule comes beside that.
 */
export function collect(repository: Repository, state: CheckoutState, options: CollectOptions): Collected {
  const { tip, prefix } = state;
  const trees = new Trees(repository, options.objects);
  let combined = trees.of(tip);
  const others = addedWorkingTrees(repository);
  const sharedWith = (commit: string): string => repository.attempt(['merge-base', tip, commit]) ?? tip;
  const heads: string[] = [];
  const inner: Collected[] = [];
  const leftOut: string[] = [];

  /** A broken working tree, branch, stash or submodule is noted and skipped, so that the rest is still saved. */
  function unlessBroken(name: string, take: () => void): void {
    try {
      take();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      leftOut.push(`${readable(prefix)}${name} (${error.message})`);
    }
  }

  /** Returns two trees, whose difference is the working tree's unpushed work. */
  function read(workingTree: Repository): [from: string, to: string] {
    const head = workingTree.commitOf('HEAD') ?? tip;
    // Commits that the origin has on another branch need no saving.
    const hasOwnCommits =
      head !== tip && repository.line('rev-list', '-1', head, '--not', '--remotes=origin', tip) !== '';
    const from = hasOwnCommits ? sharedWith(head) : head;
    const changes = [
      ...changesIn(workingTree, others),
      ...committedLfsFiles(workingTree, head === tip ? state.from : from, head),
    ].filter(
      ({ path, stamp, kind }) => kind === 'submodule' || options.baseline.get(prefix + path) !== stamp,
    );
    const [kept, tooLarge] = withinSize(changes, options.maxFileBytes);
    const tree = trees.withChanges(workingTree, head, kept);
    heads.push(head);
    leftOut.push(...tooLarge.map(({ path }) => readable(prefix + path)));
    for (const { path, kind } of kept) {
      if (kind !== 'submodule') continue;
      unlessBroken(readable(path), () => inner.push(collectSubmodule(workingTree, path, state, options)));
    }
    return [from, tree];
  }

  /**
   * A change that conflicts with the rest becomes a patch file of this name. Its binary files lie beside that, since no
   * search for secrets could read them in a patch. `git apply` finds them by their ids.
   */
  function add(name: string, from: string, to: string): void {
    const path = `${CONFLICTS_FOLDER}/${name.replace(/[^\w.-]+/g, '-')}`;
    combined =
      trees.merged(combined, from, to) ??
      trees.withEntries(combined, [
        `100644 ${trees.write('blob', trees.patch(from, to, { binary: false }))}\t${path}.patch`,
        ...trees.binaryFiles(from, to).map(({ id, name: file }) => `100644 ${id}\t${path}/${file}`),
      ]);
  }

  const own = read(repository);
  combined = trees.merged(combined, ...own) ?? trees.overwritten(combined, ...own);
  for (const folder of others) {
    const name = `worktree-${basename(folder)}`;
    unlessBroken(name, () => add(name, ...read(new Repository(folder))));
  }
  for (const { name, from, commit } of [
    ...unpushedTips(repository, [tip, ...heads]),
    ...stashes(repository, trees.empty()),
  ]) {
    unlessBroken(name, () => add(name, from ?? sharedWith(commit), commit));
  }
  return {
    tree: combined,
    beside: [
      ...(prefix ? changedFiles(trees, state, combined) : []),
      ...inner.flatMap(({ beside }) => beside),
    ],
    leftOut: [...leftOut, ...inner.flatMap((one) => one.leftOut)],
  };
}

/** A submodule cannot be pushed to, so its work is kept as changes to its files. */
function collectSubmodule(
  parent: Repository,
  path: string,
  { start, prefix }: CheckoutState,
  options: CollectOptions,
): Collected {
  const submodule = parent.within(path);
  const head = submodule.line('rev-parse', '--verify', 'HEAD');
  const recorded = parent.attempt(['rev-parse', '--verify', `${start}:${readable(path)}`]);
  const known = ['--remotes=origin', ...(recorded ? [recorded] : [])];
  const own = submodule.line('rev-list', '--ignore-missing', '--boundary', head, '--not', ...known);
  const pushed = /(?<=^-)\w+/m.exec(own)?.[0] ?? head;
  return collect(
    submodule,
    { tip: pushed, from: pushed, start: pushed, prefix: `${prefix}${path}/` },
    options,
  );
}

function changedFiles({ git }: Trees, { tip, prefix }: CheckoutState, tree: string): string[] {
  const changes = git
    .run(['diff-tree', '-r', '-z', tip, tree])
    .matchAll(/:(\d+) (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g);
  return [...changes]
    .flatMap(([, oldMode, newMode, oldId, newId, path]) => [
      `${oldMode} ${oldId}\tbefore/${prefix}${path}`,
      `${newMode} ${newId}\tafter/${prefix}${path}`,
    ])
    .filter((entry) => !entry.startsWith('000000'));
}

/** The Git LFS files of the unpushed commits. A commit holds only their pointers, so their content is read from disk. */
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
