import { hasCode } from '../../shared/errors.ts';
import { renderComment } from '../../shared/evidence/comment.ts';
import type { Evidence } from '../../shared/schemas/evidence.ts';
import type { ItemRef } from '../../shared/temporal/contracts.ts';
import { itemView } from './views.ts';
import { isPassKey, statusKey, statusOf, verdictStatus } from '../forges/statuses.ts';
import { reportProblem } from '../repositories/forge-problems.ts';
import type { Services } from '../services.ts';
import { findItem, itemId, readItem } from '../store/items.ts';
import { openPullRequestsAt, savePublished, updatePullRequest } from '../store/pull-requests.ts';
import { readRepository } from '../store/repositories.ts';
import type { PullRequestRow, RepositoryRow } from '../store/tables.ts';
import { assess, type Assessment } from './assess.ts';
import { reportMergeGroups } from './merge-groups.ts';

/** What an attempt wrote, by pull request. It counts instead of the stored copy, which another attempt may have replaced. */
type Written = Map<string, Pick<PullRequestRow, 'comment' | 'status'>>;

interface Publication {
  body: string;
  evidence: Evidence;
  /** That of the item, when it was evaluated. */
  revision: number;
  written: Written;
}

/**
 * Evaluates the item, and edits the one comment of each pull request where it would now read differently.
 * A pull request that is no longer open keeps the comment that it had.
 */
export async function publishEvidence(services: Services, ref: ItemRef): Promise<void> {
  const id = itemId(ref);
  if (!(await findItem(services.db, id))) return;
  const written: Written = new Map();
  // A stalled attempt can write after one with newer facts, so each goes on until its own writes are current.
  for (let isCurrent = false; !isCurrent;) {
    const assessment = await assess(services, id);
    await publishAssessment(services, assessment, written);
    isCurrent =
      written.size === 0 || (await readItem(services.db, id)).revision === assessment.records.item.revision;
  }
}

async function publishAssessment(
  services: Services,
  assessment: Assessment,
  written: Written,
): Promise<void> {
  const { db } = services;
  const { evidence, records } = assessment;
  const { revision } = records.item;
  const pulls = records.pulls.filter(
    (pull) => pull.state === 'open' || !pull.comment || written.has(keyOf(pull)),
  );
  if (pulls.length === 0) return;
  const body = renderComment(await itemView(db, assessment));
  const publish = async (pull: PullRequestRow): Promise<void> => {
    const repository = await readRepository(db, records.item.factory, pull.repository);
    const writing = publishOn(services, repository, pull, { body, evidence, revision, written });
    await reportProblem(services, repository, 'evidence', writing);
  };
  const writes = pulls.map((pull) =>
    publish(pull).catch((error: unknown) => {
      // A retry cannot fix these. The watch publishes again once the repository is back.
      if (!hasCode(error, 'repository_not_linked', 'installation_suspended')) throw error;
    }),
  );
  // Wait for every write before throwing, so that one failure blocks no other and no write outlives this attempt.
  await Promise.allSettled(writes);
  await Promise.all(writes);
}

function keyOf({ repository, number }: PullRequestRow): string {
  return `${repository}#${number}`;
}

export function verdictKey(head: string, evidence: Evidence): string {
  return statusKey(head, statusOf(verdictStatus(evidence)));
}

/** Whether an item's status on this commit is no pass. Items can share a commit, which has only one status. */
async function isHeldBack({ db }: Services, repository: RepositoryRow, commit: string): Promise<boolean> {
  return (await openPullRequestsAt(db, repository, commit)).some(
    ({ pull: { status } }) => status !== null && !isPassKey(status),
  );
}

/**
 * A stored copy is cleared before each write to the forge, so a write with an unknown outcome is made again. It is set
 * only while it is current, so the poll can tell a late write from it.
 */
async function publishOn(
  services: Services,
  repository: RepositoryRow,
  pull: PullRequestRow,
  { body, evidence, revision, written }: Publication,
): Promise<void> {
  const { db, forges } = services;
  const forge = forges.of(repository);
  const shown = written.get(keyOf(pull)) ?? pull;
  const status = forge.writesStatuses ? verdictKey(pull.head, evidence) : null;
  if (shown === pull && pull.comment === body && pull.status === status) return;
  if (forge.hostsPullRequests && shown.comment !== body) await updatePullRequest(db, pull, { comment: null });
  if (status !== null && shown.status !== status) {
    await updatePullRequest(db, pull, { status: null });
    if (!isPassKey(status) || !(await isHeldBack(services, repository, pull.head)))
      await forge.writeStatus(repository, pull.head, evidence);
    await reportMergeGroups(services, repository);
    await savePublished(db, pull, revision, { status });
  }
  if (shown.comment !== body) await forge.writeComment(repository, pull, body);
  written.set(keyOf(pull), { comment: body, status });
  await savePublished(db, pull, revision, { comment: body, status });
}
