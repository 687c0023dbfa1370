import type { BranchState } from '../../shared/claims/checkout.ts';
import { itemBranch } from '../../shared/claims/naming.ts';
import type { ClaimRepository } from '../../shared/schemas/claims.ts';
import type { Reading } from '../forges/forge.ts';
import { readForge } from '../forges/read-forge.ts';
import type { Services } from '../services.ts';
import { repositoriesOfClaim, runningClaim } from '../store/claims.ts';
import type { Tx } from '../store/database.ts';
import { headsOfItem, replaceHeads } from '../store/heads.ts';
import { pullRequestsOfItem, savePullRequestState } from '../store/pull-requests.ts';
import { readRepository, saveBase } from '../store/repositories.ts';
import type { HeadRow, ItemRow, PullRequestRow, RepositoryRow, Time } from '../store/tables.ts';
import { now } from '../store/values.ts';

/** The item's work in one repository, as the forge has it now. */
export interface Sighting {
  repository: RepositoryRow;
  reading: Reading;
  /** Those that were open before the reading, in their state after it. */
  pulls: PullRequestRow[];
  open: PullRequestRow[];
  branch: string;
  found: BranchState;
  /** The branch that the work is to be merged into, and its commit. */
  into: { branch: string; commit: string };
}

export interface Observation {
  /** The primary comes first. */
  sightings: Sighting[];
  readAt: Time;
}

/** Reads the forge for the repositories of the running claim, or else for the item's own. Stores nothing. */
export async function observe(services: Services, item: ItemRow): Promise<Observation> {
  const readAt = now();
  const claim = await runningClaim(services.db, item.id);
  const wanted = claim ? await repositoriesOfClaim(services.db, claim.id) : [{ name: item.repository }];
  return { sightings: await Promise.all(wanted.map((one) => sight(services, item, one))), readAt };
}

/** An observation that began before the stored one is dropped. */
export async function saveObservation(
  tx: Tx,
  item: ItemRow,
  { sightings, readAt }: Observation,
): Promise<void> {
  if (readAt < item.readAt) return;
  for (const { repository, reading, pulls: followed } of sightings) {
    await saveBase(tx, repository, reading);
    for (const pull of followed) await savePullRequestState(tx, pull);
  }
  const pushed = sightings.flatMap(({ repository, found, into }): HeadRow[] =>
    found.state === 'ahead'
      ? [{ item: item.id, repository: repository.name, head: found.head, base: into.commit }]
      : [],
  );
  const pulls = await pullRequestsOfItem(tx, item.id);
  // Merged work keeps its head, and so its evidence, until new work begins.
  const kept = (await headsOfItem(tx, item.id)).flatMap((stored) => {
    const newest = pulls.findLast(({ repository }) => repository === stored.repository);
    const justMerged = sightings.some(({ pulls: followed }) =>
      followed.some(
        ({ repository, number }) => repository === newest?.repository && number === newest.number,
      ),
    );
    if (newest?.state !== 'merged' || pushed.some(({ repository }) => repository === stored.repository))
      return [];
    return justMerged || newest.head === stored.head ? { ...stored, head: newest.head } : [];
  });
  await replaceHeads(tx, item, [...pushed, ...kept], readAt);
}

async function sight(
  { db, forge, mirrors }: Services,
  item: ItemRow,
  fixed: Pick<ClaimRepository, 'name'> & Partial<ClaimRepository>,
): Promise<Sighting> {
  const repository = await readRepository(db, item.factory, fixed.name);
  const known = await pullRequestsOfItem(db, item.id);
  const reading = await readForge(forge, repository);
  const pulls = await Promise.all(
    known
      .filter((pull) => pull.repository === repository.name && pull.state === 'open')
      .map(async (pull) => ({ ...pull, ...(await forge.followPullRequest(reading, pull)) })),
  );
  const open = pulls.filter(({ state }) => state === 'open');
  const branch = fixed.branch ?? open[0]?.branch ?? itemBranch(item.factory, item.number);
  const into = mergeTarget(reading, open[0]?.base ?? fixed.defaultBranch ?? reading.defaultBranch);
  const head = reading.heads.get(branch);
  const found: BranchState =
    head === undefined
      ? { state: 'missing' }
      : { state: (await mirrors.isMerged(repository, into.commit, head)) ? 'merged' : 'ahead', head };
  return { repository, reading, pulls, open, branch, found, into };
}

/** The default branch stands in for one that is gone. */
function mergeTarget(reading: Reading, branch: string): Sighting['into'] {
  const commit = reading.heads.get(branch);
  return commit === undefined ? { branch: reading.defaultBranch, commit: reading.base } : { branch, commit };
}
