import type { CheckoutPlace } from '../../shared/claims/unpushed.ts';
import { Failure } from '../../shared/errors.ts';
import type { Repository } from './repository.ts';

const FETCH = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules'];
const FETCH_MS = 30_000;

/** The head of the claim's branch on the origin. While that does not answer, the last one that git saw. */
export function fetchPushedHead(repository: Repository, { url, branch, start }: CheckoutPlace): string {
  const tracking = `refs/remotes/origin/${branch}`;
  repository.attempt([...FETCH, url, `+refs/heads/${branch}:${tracking}`], { timeoutMs: FETCH_MS });
  return repository.commitOf(tracking) ?? start;
}

/** Pushes the commits of the claim's branch that the origin lacks, and returns how many they were. */
export function pushBranch(repository: Repository, place: CheckoutPlace): number {
  const ref = `refs/heads/${place.branch}`;
  const tip = repository.commitOf(ref);
  if (tip === undefined) return 0;
  const pushed = fetchPushedHead(repository, place);
  const known = [pushed, 'refs/remotes/origin/HEAD'];
  const count = Number(repository.line('rev-list', '--count', '--ignore-missing', tip, '--not', ...known));
  if (count === 0) return 0;
  // The gateway may have merged newer commits of the default branch into the pushed one.
  if (repository.attempt(['rev-list', '-1', '--merges', `${tip}..${pushed}`]))
    repository.attempt([...FETCH, place.url, '+HEAD:refs/remotes/origin/HEAD'], { timeoutMs: FETCH_MS });
  refuseToDropWork(repository, tip, pushed, place.start);
  // Git LFS uploads its objects from a pre-push hook, and hooks are off here.
  if (repository.attempt(['config', 'filter.lfs.clean']) && repository.attempt(['lfs', 'ls-files', tip])) {
    repository.run(['lfs', 'push', 'origin', tip]);
  }
  const flags = ['--quiet', '--force', '--no-follow-tags', '--no-signed', '--recurse-submodules=no'];
  repository.run(['push', ...flags, place.url, `${tip}:${ref}`]);
  repository.attempt(['update-ref', `refs/remotes/origin/${place.branch}`, tip]);
  return count;
}

/**
 * A forced push may replace a commit that this build made, or one that has an amended or rebased copy on the branch.
 * Throws if it would drop any other, such as a person's or an earlier claim's.
 */
function refuseToDropWork(repository: Repository, tip: string, pushed: string, start: string): void {
  const commits = (...args: string[]): string[] =>
    repository
      .line('log', '--no-merges', '--ignore-missing', '--format=%ae %at %s', ...args, '--')
      .split('\n');
  const notOnDefault = ['--not', 'refs/remotes/origin/HEAD'];
  const kept = new Set(commits(`${pushed}..${tip}`));
  const own = `${repository.attempt(['config', 'user.email'])} `;
  const ofThisBuild = new Set(commits(`${start}..${pushed}`).filter((commit) => commit.startsWith(own)));
  const dropped = commits('--cherry-pick', '--right-only', `${tip}...${pushed}`, ...notOnDefault);
  if (dropped.some((commit) => commit !== '' && !kept.has(commit) && !ofThisBuild.has(commit))) {
    throw new Failure(
      'The origin has commits of someone else, or of an earlier build, which the push would drop.',
    );
  }
}
