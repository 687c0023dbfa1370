import { Failure, messageOf } from '../../../shared/errors.ts';
import type { Setting } from '../../../shared/git/environment.ts';
import { GitFailure, GitOutage, withoutCredentials } from '../../../shared/git/failure.ts';
import { isMany } from '../../../shared/git/refs.ts';
import { localPathOf } from '../../../shared/git/repository-url.ts';
import { tryGit, type GitResult } from '../../../shared/git/run.ts';
import { withView } from '../../../shared/git/view.ts';
import type { Access } from '../../../shared/schemas/claims.ts';
import { shellQuoted } from '../../../shared/text.ts';
import { keepOthersCommits } from './keep-commits.ts';
import { pushedPointers } from './lfs/pushed-pointers.ts';
import type { Quarantine } from './quarantine.ts';
import { refuseSecrets } from './refuse-secrets.ts';
import { branchHead, knownCommits, onlyEssentialRefs, type Remote } from './remote.ts';
import { NO_COMMIT, type Update } from './updates.ts';
import { passWorkflowCheck, refuseWorkflowChanges } from './workflow-check.ts';

export interface Delivery {
  remote: Remote;
  update: Update;
  quarantine: Quarantine;
  access: Access;
  signal: AbortSignal;
}

const FLAGS = [
  '--porcelain',
  '--progress',
  '--no-verify',
  '--no-follow-tags',
  '--no-signed',
  '--no-recurse-submodules',
];
const MOVED = 'The branch moved on the origin during this push. Fetch, merge it, and push again.';

/**
 * Returns once the origin has the update, and otherwise throws the reason for the sandbox's git to show. The result is
 * the commit that was pushed: the update's own, or a merge on top of it. It is safe to repeat.
 */
export async function deliver(delivery: Delivery): Promise<string> {
  const { remote, update, quarantine, signal } = delivery;
  // `--force-with-lease` makes the origin refuse unless its branch is still at `lease`, so the checks below cannot
  // go stale.
  const lease = await branchHead(remote);
  const shown = lease === undefined || lease === remote.repository.merged ? NO_COMMIT : lease;
  // An earlier attempt landed, and its answer was lost.
  if (shown === update.to && remote.ownCommits.has(shown)) return shown;
  if (update.from !== shown) throw new Failure(MOVED);
  await refuseSecrets(remote, update.to, { variables: quarantine, signal });
  await refuseWorkflowChanges(delivery, lease);
  await keepOthersCommits(delivery, lease);
  await deliverLfsObjects(delivery);
  try {
    return await passWorkflowCheck(delivery, (commit) => pushToOrigin(delivery, commit, lease));
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    if (await hasLanded(delivery, lease, error)) return update.to;
    throw new Failure(`The push did not reach the origin. Push again. ${error.message}`, { cause: error });
  }
}

/** LFS objects are uploaded before the push, so that the origin never has a pointer without its object. */
async function deliverLfsObjects({ remote, update, quarantine, access, signal }: Delivery): Promise<void> {
  const { repository, mirror, uploads } = remote;
  const known = knownCommits(repository);
  const objects = await pushedPointers(mirror, update.to, known, { variables: quarantine, signal });
  if (objects.length > 0) await uploads.deliver({ mirror, access, signal }, objects, repository.branch);
}

/** Throws a `GitFailure` when the outcome is unknown, and a plain `Failure` when the answer was no. */
async function pushToOrigin(
  { remote, update, quarantine, access, signal }: Delivery,
  commit: string,
  lease: string | undefined,
): Promise<void> {
  const { mirror, repository } = remote;
  const hasMany = isMany(await mirror.refs());
  const receiver =
    localPathOf(access.url) === undefined
      ? []
      : localFlags(hasMany ? onlyEssentialRefs('receive', repository) : []);
  const args = ['push', ...FLAGS, ...receiver, `--force-with-lease=${update.ref}:${lease ?? ''}`];
  const push = (folder: string): Promise<GitResult> =>
    tryGit(folder, [...args, '--', access.url, `${commit}:${update.ref}`], {
      access,
      variables: quarantine,
      signal,
    });
  const { exitCode, stdout, errorOutput, isOriginAway } = await (hasMany
    ? withView(mirror.folder, [], push)
    : push(mirror.folder));
  if (exitCode === 0) return;
  const [, verdict, reason] = /^!\t.*\t\[(rejected|remote rejected)\] (.*)$/m.exec(stdout.toString()) ?? [];
  if (verdict === undefined) throw new (isOriginAway ? GitOutage : GitFailure)(errorOutput);
  if (reason === '(Internal Server Error)') throw new GitOutage(`The origin failed ${reason}.`);
  if (verdict === 'rejected' && reason === '(stale info)') throw new Failure(MOVED);
  const remarks = errorOutput.match(/(?<=^remote: ).*/gm) ?? [];
  throw new Failure(
    withoutCredentials(['The origin refused the push', reason, ...remarks].join(' '), access),
  );
}

/**
 * A local origin can be someone's checkout, set to update its working tree on a push. It can also be a partial
 * clone, which lacks the objects that a thin pack builds on.
 */
function localFlags(settings: Setting[]): string[] {
  const flags = settings.map((setting) => `-c ${shellQuoted(setting.join('='))} `).join('');
  return ['--no-thin', `--receive-pack=git -c receive.denyCurrentBranch=refuse ${flags}receive-pack`];
}

/** A push that is cut off can land and still fail, and someone may have pushed on top of it since. */
async function hasLanded(
  { remote, update, access, signal }: Delivery,
  lease: string | undefined,
  cause: GitFailure,
): Promise<boolean> {
  const { mirror, repository } = remote;
  const { heads } = await mirror.fetch(access, signal).catch((error: unknown) => {
    throw new Failure(
      `The origin did not confirm the push. Push again. ${cause.message || messageOf(error)}`,
      { cause: error },
    );
  });
  const head = heads.get(repository.branch);
  if (head === update.to) return true;
  if (head === undefined || head === lease) return false;
  return (await mirror.hasCommits([update.to])) && mirror.isAncestor(update.to, head);
}
