import { itemOfBranch } from '../branch-names.ts';
import { Refusal } from '../../shared/errors.ts';
import { readRemote } from '../repositories/read-remote.ts';
import { changeItem, type Services } from '../services.ts';
import { repositoriesOfClaim, runningClaim } from '../store/claims.ts';
import type { Db, Tx } from '../store/database.ts';
import {
  ownerOfPullRequest,
  pullRequestsOfItem,
  savePullRequest,
  type OpenedPullRequest,
} from '../store/pull-requests.ts';
import { lockRepository, readRepository } from '../store/repositories.ts';
import { insertRequests } from '../store/requests.ts';
import type { ItemRow, PullRequestRow, RepositoryRow } from '../store/tables.ts';
import { noCommits, notPushed } from './open-pull-request.ts';
import { refuseUnreadable } from '../repositories/unreadable.ts';
import { refuseIfClosed } from './refuse-if-closed.ts';
import { newForgeComments, storeForgeComments, threadOfPull, type ForgeComment } from './forge-comments.ts';
import type { HostedPullRequest, NamedPullRequest } from '../forges/forge.ts';

type LinkRequest = NamedPullRequest & { repository: string; base?: string | undefined };

interface Link {
  pull: OpenedPullRequest;
  /** Members' comments from before the link. They go into the next prompt, but start no amend. */
  earlier: ForgeComment[];
}

/**
 * Links an existing pull request to the item, or a branch if the forge hosts no pull requests. Linking it again
 * changes nothing.
 */
export async function linkPullRequest(
  services: Services,
  known: ItemRow,
  request: LinkRequest,
  claimOfKey: string | null,
): Promise<PullRequestRow> {
  const repository = await readRepository(services.db, known.factory, request.repository);
  const found = await services.forges.of(repository).findPullRequest(repository, request);
  const { pull, earlier } =
    'pull' in found
      ? await fromPullRequest(services, known, repository, found.pull)
      : await fromBranch(services, known, repository, found.branch, request.base);
  return changeItem(services, known.id, async (tx, item) => {
    refuseIfClosed(item);
    await checkAgainstClaim(tx, item, claimOfKey ?? (await runningClaim(tx, item.id))?.id, pull);
    await lockRepository(tx, repository.id);
    const owner =
      (await ownerOfPullRequest(tx, item.factory, pull)) ?? itemOfBranch(item.factory, pull.branch);
    if (owner !== undefined && owner !== item.number) {
      throw new Refusal(
        409,
        'pull_request_taken',
        `The pull request from ${pull.branch} belongs to item ${owner}. Work on it there.`,
      );
    }
    await insertRequests(
      tx,
      item,
      earlier.map(({ request: one }) => ({ ...one, starts: 0 })),
    );
    const saved = await savePullRequest(tx, item, pull);
    await storeForgeComments(tx, item, threadOfPull(saved), earlier);
    return saved;
  });
}

async function fromPullRequest(
  { db, forges }: Services,
  item: ItemRow,
  repository: RepositoryRow,
  pull: HostedPullRequest,
): Promise<Link> {
  if (pull.state !== 'open')
    throw new Refusal(
      409,
      'pull_request_ended',
      `Pull request ${pull.number} is ${pull.state}. Link an open one.`,
    );
  const forge = forges.of(repository);
  const { comments } = await forge.readDiscussion(repository, pull);
  return { pull, earlier: await newForgeComments(db, forge, item, comments) };
}

async function fromBranch(
  services: Services,
  { id, title, body }: ItemRow,
  repository: RepositoryRow,
  branch: string,
  named: string | undefined,
): Promise<Link> {
  const { db, forges, mirrors } = services;
  const remote = await readRemote(services, repository).catch(refuseUnreadable);
  const head = remote.heads.get(branch);
  if (head === undefined) throw notPushed(repository.name, branch);
  const base = named ?? (await linkedBase(db, id, repository.name, branch)) ?? remote.defaultBranch;
  const baseHead = remote.heads.get(base);
  if (baseHead === undefined) throw notPushed(repository.name, base);
  if (await mirrors.isMerged(repository, baseHead, head)) throw noCommits(branch, base);
  const draft = { branch, base, head, title, body, given: {} };
  return { pull: await forges.of(repository).openPullRequest(remote, draft), earlier: [] };
}

async function linkedBase(
  db: Db,
  item: string,
  repository: string,
  branch: string,
): Promise<string | undefined> {
  const pulls = await pullRequestsOfItem(db, item);
  return pulls.find(
    (pull) => pull.repository === repository && pull.branch === branch && pull.state === 'open',
  )?.base;
}

async function checkAgainstClaim(
  tx: Tx,
  item: ItemRow,
  claim: string | undefined,
  pull: OpenedPullRequest,
): Promise<void> {
  if (claim === undefined) return;
  const fixed = (await repositoriesOfClaim(tx, claim)).find(({ name }) => name === pull.repository);
  // The base decides which validators count, so a build cannot change it.
  const base = (await linkedBase(tx, item.id, pull.repository, pull.branch)) ?? fixed?.defaultBranch;
  if (fixed?.branch === pull.branch && base === pull.base) return;
  throw new Refusal(
    403,
    'not_claim_branch',
    `While a claim runs, only a pull request from its branch into its own base can be linked. This one is from ${pull.branch} into ${pull.base}.`,
  );
}
