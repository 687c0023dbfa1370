/** A forge runs the workflow files of a pushed branch with the repository's secrets, so a build may not change them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, messageOf } from '../../../shared/errors.ts';
import { BRANCH_PREFIX } from '../../../shared/git/refs.ts';
import { git, tryGit } from '../../../shared/git/run.ts';
import { printable } from '../../../shared/text.ts';
import type { Delivery } from './deliver.ts';

const REFUSED = /to create or update workflow `(.+?)` without/;
const TIMED_OUT = /Unable to determine if workflow can be created or updated/;
const PAUSES_MS = [1000, 2000, 4000];

/** For a forge with no check of its own. A file passes that is as the claim found it, or as it came with the origin's commits. */
export async function refuseWorkflowChanges(
  { remote, update, quarantine, access, signal }: Delivery,
  lease: string | undefined,
): Promise<void> {
  if (!access.closedFolders) return;
  const { mirror, repository } = remote;
  const options = { variables: quarantine, signal };
  const trunk = BRANCH_PREFIX + repository.defaultBranch;
  const mergedIn = (await tryGit(mirror.folder, ['merge-base', trunk, update.to], options)).stdout
    .toString()
    .trim();
  let changed: string[] | undefined;
  for (const known of new Set([repository.start, lease, mergedIn])) {
    if (!known || changed?.length === 0) continue;
    const args = ['diff-tree', '-r', '-z', '--name-only', known, update.to, '--', ...access.closedFolders];
    const paths = (await git(mirror.folder, args, options)).toString().split('\0').slice(0, -1);
    changed = changed?.filter((path) => paths.includes(path)) ?? paths;
  }
  if (changed?.[0] !== undefined) throw new Failure(mayNotChange(printable(changed[0]), 'gitea'));
}

/**
 * GitHub checks each push whose token lacks the Workflows permission. It looks at the pushed tip and not at what the
 * commits change, so it also refuses a branch that is only behind on such a file. The update is then pushed with the
 * default branch merged in. Returns the commit that was pushed.
 */
export async function passWorkflowCheck(
  delivery: Delivery,
  push: (commit: string) => Promise<void>,
): Promise<string> {
  const pauses = [...PAUSES_MS];
  for (let commit = delivery.update.to; ;) {
    try {
      await push(commit);
      return commit;
    } catch (error) {
      const [, path] = REFUSED.exec(messageOf(error)) ?? [];
      if (path !== undefined) commit = await catchUp(delivery, commit, path);
      else if (!TIMED_OUT.test(messageOf(error))) throw error;
      else if (pauses.length > 0) await sleep(pauses.shift(), undefined, { signal: delivery.signal });
      else
        throw new Failure(
          "GitHub's check of the workflow files timed out. Push again. If it keeps doing so, set control.github.workflows.",
        );
    }
  }
}

/** Makes a merge of the default branch into `commit`, in the quarantine. Throws what to do where that cannot help. */
async function catchUp(
  { remote, quarantine, access, signal }: Delivery,
  commit: string,
  path: string,
): Promise<string> {
  const { mirror, repository, ownCommits } = remote;
  const { defaultBranch, base, branch } = repository;
  const options = { variables: quarantine, signal };
  const read = async (...args: string[]): Promise<string> =>
    (await git(mirror.folder, args, options)).toString().trim();
  const tip = (await mirror.fetch(access, signal)).heads.get(defaultBranch) ?? base;
  const missing = await read('rev-list', `${commit}..${tip}`);
  const isOnlyBehind =
    missing !== '' &&
    // Otherwise the work is meant for another branch than the default one.
    (await mirror.isAncestor(base, tip)) &&
    (await read('diff', '--name-only', `${tip}...${commit}`, '--', `:(literal)${path}`)) === '';
  if (!isOnlyBehind) {
    throw new Failure(mayNotChange(path, 'github'));
  }
  const merged = await tryGit(mirror.folder, ['merge-tree', '--write-tree', commit, tip], options);
  if (merged.exitCode !== 0) {
    throw new Failure(
      `Fetch, merge origin/${defaultBranch} into your work, resolve its conflicts, and push again. GitHub takes no branch that is behind on ${path}.`,
    );
  }
  const [name = '', email = ''] = (await read('log', '-1', '--format=%cn%n%ce', commit)).split('\n');
  const args = ['commit-tree', '-p', commit, '-p', tip, merged.stdout.toString().trim()];
  const made = await git(mirror.folder, args, {
    ...options,
    input: `Merge branch '${defaultBranch}' into ${branch}\n\nGitHub takes no branch that is behind on ${path}.\n`,
    settings: [
      ['user.name', name],
      ['user.email', email],
    ],
  });
  const merge = made.toString().trim();
  // The sandbox has none of these, and loses nothing if it pushes over them.
  for (const added of [merge, ...missing.split('\n')]) ownCommits.add(added);
  return merge;
}

function mayNotChange(path: string, forge: string): string {
  return `A build may not change ${path} unless control.${forge}.workflows is set. Take that change out of the commits, and describe it in the pull request.`;
}
