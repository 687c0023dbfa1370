import { existsSync } from 'node:fs';
import type { CheckoutPlace, UnpushedReport } from '../../shared/claims/unpushed.ts';
import { MAX_CHECKPOINT_BYTES } from '../../shared/limits.ts';
import { collect } from './collect.ts';
import type { Repository } from './repository.ts';
import { Trees } from './trees.ts';

/** How many of the files that a checkpoint leaves out are named. */
const MAX_NAMED = 20;

/** Makes the commit that holds all that is not pushed. It writes only to `place.objects`. */
export function makeCheckpoint(
  repository: Repository,
  { branch, start, objects }: CheckoutPlace,
  baseline: Map<string, string>,
): UnpushedReport {
  const trees = new Trees(repository, objects);
  const tracked = repository.commitOf(`refs/remotes/origin/${branch}`);
  const pushed = tracked ?? start;
  const known = [pushed, start, 'refs/remotes/origin/HEAD'];
  const hasOwnCommits = (commit: string): boolean =>
    repository.line('rev-list', '-1', '--ignore-missing', commit, '--not', ...known) !== '';
  const onBranch = repository.commitOf(`refs/heads/${branch}`) ?? pushed;
  const head = repository.commitOf('HEAD') ?? onBranch;
  // Commits that were made on top of the branch, under another name or none, are the branch's too.
  const tip =
    head !== onBranch && repository.isAncestor(onBranch, head) && hasOwnCommits(head) ? head : onBranch;
  // A pushed head that the branch once had was amended or rebased on purpose. Any other holds someone else's commits.
  const buildsOnPushed =
    pushed === tip ||
    (tracked &&
      repository.attempt(['rev-list', '--walk-reflogs', `refs/heads/${branch}`, '--'])?.includes(pushed));
  const from = buildsOnPushed ? pushed : (repository.attempt(['merge-base', pushed, tip]) ?? pushed);

  const options = { objects, baseline, maxFileBytes: MAX_CHECKPOINT_BYTES };
  const { tree, beside, leftOut } = collect(repository, { tip, from, start, prefix: '' }, options);
  const entries = [...beside, ...lfsObjects(repository, trees, [tip, '--not', ...known])];
  const parents =
    entries.length > 0 ? [tip, trees.commit(trees.withEntries(trees.empty(), entries), [])] : [tip];
  const hasWork = entries.length > 0 || tree !== trees.of(tip) || hasOwnCommits(tip);
  return {
    commit: hasWork ? trees.commit(tree, parents) : undefined,
    from,
    leftOut: leftOut.length,
    largest: leftOut.slice(-MAX_NAMED),
  };
}

/** The index entries for what the Git LFS pointers of these commits stand for. */
function lfsObjects(repository: Repository, trees: Trees, revisions: string[]): string[] {
  const folder = repository.gitPath('lfs/objects');
  if (!existsSync(folder)) return [];
  const flags = ['--ignore-missing', '--format=', '--patch', '--no-color', '--no-ext-diff', '--no-textconv'];
  const pointers = repository.run(['log', ...flags, '-G^oid sha256:', ...revisions, '--']);
  return [...new Set(pointers.match(/(?<=^\+oid sha256:)[0-9a-f]{64}$/gm))].flatMap((id) => {
    const file = `${folder}/${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`;
    return existsSync(file)
      ? `100644 ${trees.git.line('hash-object', '-w', '--no-filters', file)}\tlfs/${id}`
      : [];
  });
}
