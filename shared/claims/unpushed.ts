/**
 * What the runner and its command in the sandbox tell each other about work that was not pushed.
 *
 * A checkpoint is a commit. Its tree is the working tree, and its first parent is the tip of the branch. It has a second
 * parent where there is work that such a tree cannot hold. That one's tree has the three folders named below.
 */

/** Appended to a checkpoint's id, these name the submodules' changed files, at their paths in the checkout. */
export const SUBMODULES_BEFORE = '^2:before';
export const SUBMODULES_AFTER = '^2:after';
/** The content of the Git LFS files that only the unpushed commits have. */
export const LFS_OBJECTS = '^2:lfs';

/** The local branch that gets a checkpoint which conflicts with what has been pushed since. */
export const CONFLICTING_BRANCH = 'unpushed-work';

export interface CheckoutPlace {
  /** The gateway's git URL. It is given here because the build may have changed `origin`. */
  url: string;
  branch: string;
  /** The commit that the build started from. */
  start: string;
  /** Lists the changes that set-up made to the checkout. */
  baselineFile: string;
  /** The folder for the objects of checkpoints, which never enter the checkout's own. */
  objects: string;
}

export interface UnpushedReport {
  /** Absent when all is pushed. */
  commit?: string | undefined;
  from: string;
  /** How many files did not fit or could not be read, and the names of some of them. */
  leftOut: number;
  largest: string[];
}

/** An earlier claim's work: a checkpoint whose objects the checkout has, or the file of an older version's patch. */
export type SavedWork = { commit: string; from: string } | { patchFile: string };

/**
 * `as it was`: the branch and the working tree are the checkpoint's. `rebased`: they are, on top of what the origin has
 * gained since. `aside`: the work conflicts with that, so the checkout is untouched.
 */
export type Restored = 'as it was' | 'rebased' | 'aside';
