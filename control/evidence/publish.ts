import { hasCode } from '../../shared/errors.ts';
import { renderComment } from '../../shared/evidence/comment.ts';
import { headline } from '../../shared/evidence/headline.ts';
import type { Evidence } from '../../shared/schemas/evidence.ts';
import type { ItemRef } from '../../shared/temporal/contracts.ts';
import { itemView } from './views.ts';
import { reportProblem } from '../repositories/forge-problems.ts';
import type { Services } from '../services.ts';
import { findItem, itemId, readItem } from '../store/items.ts';
import { updatePullRequest } from '../store/pull-requests.ts';
import { readRepository } from '../store/repositories.ts';
import type { PullRequestRow, RepositoryRow } from '../store/tables.ts';
import { assess, type Assessment } from './assess.ts';
import { reportMergeGroups } from './merge-groups.ts';

type Shown = Pick<PullRequestRow, 'comment' | 'status'>;
/** By pull request. */
type Written = Map<string, Shown>;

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

/** What an attempt wrote counts instead of the stored copy, which another attempt may have replaced. */
async function publishAssessment(
  services: Services,
  assessment: Assessment,
  written: Written,
): Promise<void> {
  const { db } = services;
  const { evidence, records } = assessment;
  const pulls = records.pulls
    .filter((pull) => pull.state === 'open' || !pull.comment || written.has(keyOf(pull)))
    .map((pull) => ({ ...pull, ...written.get(keyOf(pull)) }));
  if (pulls.length === 0) return;
  const body = renderComment(await itemView(db, assessment));
  const publish = async (pull: PullRequestRow): Promise<void> => {
    const repository = await readRepository(db, records.item.factory, pull.repository);
    const writing = publishOn(services, repository, pull, { body, evidence });
    const shown = await reportProblem(services, repository, 'evidence', writing);
    if (shown) written.set(keyOf(pull), shown);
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

/** What is stored of a commit status once it is written. */
export function statusKey(head: string, evidence: Evidence): string {
  return `${head} ${headline(evidence)}`;
}

/**
 * Returns what the pull request shows, if this changed it. The stored copy is cleared before each write to the forge, so a
 * write with an unknown outcome is made again.
 */
async function publishOn(
  services: Services,
  repository: RepositoryRow,
  pull: PullRequestRow,
  { body, evidence }: { body: string; evidence: Evidence },
): Promise<Shown | undefined> {
  const { db, forges } = services;
  const forge = forges.of(repository);
  const status = statusKey(pull.head, evidence);
  if (forge.hostsPullRequests && pull.comment !== body) await updatePullRequest(db, pull, { comment: null });
  const isStatusStale = forge.writesStatuses && pull.status !== status;
  if (isStatusStale) {
    await updatePullRequest(db, pull, { status: null });
    await forge.writeStatus(repository, pull.head, evidence);
    await reportMergeGroups(services, repository);
    await updatePullRequest(db, pull, { status });
  }
  const shown = { comment: body, status };
  if (pull.comment === body) return isStatusStale ? shown : undefined;
  await forge.writeComment(repository, pull, body);
  await updatePullRequest(db, pull, { comment: body });
  return shown;
}
