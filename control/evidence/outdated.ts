import { oneLine } from '../../shared/text.ts';
import { isPassKey, statusKey, type CommitStatus } from '../forges/statuses.ts';
import type { Services } from '../services.ts';
import { openPullRequestsAt, rereadPullRequest, updatePullRequest } from '../store/pull-requests.ts';
import type { PullRequestRow, RepositoryRow } from '../store/tables.ts';

/** What a forge shows of our evidence on one pull request. */
interface Shown {
  comments: string[];
  status: CommitStatus | undefined;
}

/**
 * Clears the stored copies that the forge does not show, as after a person's edit, or a late write by an attempt that was
 * then killed. Returns whether to publish again. `pull` is as it was before the forge was read.
 *
 * Items can share a commit, and factories a pull request. So that they do not overwrite each other at each poll,
 * what another wrote may stand, but its pass never stands for an item that does not pass.
 */
export async function clearOutdated(
  { db, forges }: Services,
  repository: RepositoryRow,
  pull: PullRequestRow,
  { comments, status }: Shown,
): Promise<boolean> {
  const shownKey = status && statusKey(pull.head, status);
  // A forge may change white space.
  const hasComment = ({ number, comment }: PullRequestRow): boolean =>
    number === pull.number && comments.length === 1 && comments.map(oneLine).includes(oneLine(comment ?? ''));
  const hasStatus = (writer: PullRequestRow): boolean =>
    !forges.of(repository).writesStatuses ||
    (writer.status === shownKey && (isPassKey(pull.status) || !isPassKey(writer.status)));
  if (hasComment(pull) && hasStatus(pull)) return false;
  const now = await rereadPullRequest(db, pull);
  // What was read may be older than that write, so the next poll decides.
  if (now.head !== pull.head || now.comment !== pull.comment || now.status !== pull.status) return false;
  const writers = (await openPullRequestsAt(db, repository)).map((open) => open.pull);
  const outdated = {
    ...(!writers.some(hasComment) && { comment: null }),
    ...(!writers.some(hasStatus) && { status: null }),
  };
  if (Object.keys(outdated).length === 0) return false;
  await updatePullRequest(db, pull, outdated);
  return true;
}
