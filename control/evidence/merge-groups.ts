import { headline } from '../../shared/evidence/headline.ts';
import { isResultOfMerge } from '../forges/applied.ts';
import type { MergeGroup } from '../forges/merge-queue.ts';
import type { VerdictStatus } from '../forges/statuses.ts';
import type { Services } from '../services.ts';
import { openPullRequestsAt } from '../store/pull-requests.ts';
import type { PullRequestRow, RepositoryRow } from '../store/tables.ts';
import { assess } from './assess.ts';

const MAX_ROUNDS = 3;
const PASSES: VerdictStatus = {
  verdict: 'pass',
  description: 'Pass: each pull request in the group passes at the head that it holds',
};
const AHEAD_HAS_LEFT: VerdictStatus = {
  verdict: 'waiting',
  description: 'Waiting: a pull request ahead has left the queue, so the group is to be made again',
};

/**
 * Gives a status to each merge group that ends in one of the factory's pull requests. Any other group gets none, like
 * its pull request. It is safe to repeat.
 */
export async function reportMergeGroups(services: Services, repository: RepositoryRow): Promise<void> {
  const { mergeQueue } = services.forges.of(repository);
  if (!mergeQueue) return;
  // After a write it looks again, since a caller with a newer verdict may have written just before.
  for (let round = 0, hasWritten = true; hasWritten && round < MAX_ROUNDS; round++) {
    hasWritten = false;
    for (const [commit, status] of await statusesOf(
      services,
      repository,
      await mergeQueue.groups(repository),
    )) {
      if (await mergeQueue.report(repository, commit, status)) hasWritten = true;
    }
  }
}

async function statusesOf(
  services: Services,
  repository: RepositoryRow,
  groups: MergeGroup[],
): Promise<Map<string, VerdictStatus>> {
  const statuses = new Map<string, VerdictStatus>();
  if (groups.length === 0) return statuses;
  // Several factories can link one repository, and so share its queue.
  const pulls = await openPullRequestsAt(services.db, repository);
  const ownerOf = ({ pull: number, base }: MergeGroup): (typeof pulls)[number] | undefined =>
    pulls.find(({ pull }) => pull.number === number && pull.base === base);

  const judged = new Map<MergeGroup, VerdictStatus>();
  const statusOf = async (group: MergeGroup): Promise<VerdictStatus> => {
    const status = judged.get(group) ?? (await judge(group));
    judged.set(group, status);
    return status;
  };
  const judge = async (group: MergeGroup): Promise<VerdictStatus> => {
    const ahead = groups.find(({ commit, base }) => commit === group.onto && base === group.base);
    const before = group.isFirst ? PASSES : ahead ? await statusOf(ahead) : AHEAD_HAS_LEFT;
    if (before.verdict !== 'pass') return before;
    return judgeLastPull(services, repository, group, ownerOf(group)?.pull);
  };
  for (const group of groups) {
    if (ownerOf(group)?.linked.id === repository.id) statuses.set(group.commit, await statusOf(group));
  }
  return statuses;
}

async function judgeLastPull(
  services: Services,
  repository: RepositoryRow,
  { commit, onto, pull: number }: MergeGroup,
  pull: PullRequestRow | undefined,
): Promise<VerdictStatus> {
  const flag = (why: string): VerdictStatus => ({ verdict: 'flag', description: `#${number}: ${why}` });
  if (!pull) return flag('It belongs to no open item, so nothing judged it');
  const { records, evidence } = await assess(services, pull.item);
  if (evidence.verdict !== 'pass')
    return { verdict: evidence.verdict, description: `#${number}: ${headline(evidence)}` };
  const head = records.heads.find((one) => one.repository === pull.repository)?.head;
  const mirror = await services.mirrors.of(repository);
  const isJudged =
    head && (await mirror.hasCommits([head])) && (await isResultOfMerge(mirror.folder, commit, onto, head));
  return isJudged ? PASSES : flag('What the group holds is not the head that was judged');
}
