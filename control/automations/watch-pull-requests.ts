import { isDeepStrictEqual } from 'node:util';
import type { WatchRequest } from '../../shared/temporal/contracts.ts';
import { noteMemberRequest } from './requests.ts';
import { noteObservation } from './watch.ts';
import { noteNewFacts } from '../evidence/recording.ts';
import { observe } from '../items/observe.ts';
import { changeItem, type Services } from '../services.ts';
import { runningClaim } from '../store/claims.ts';
import { readItem } from '../store/items.ts';
import {
  openPullRequestsOf,
  pullRequestsOfItem,
  pullRequestView,
  saveChecks,
  updatePullRequest,
} from '../store/pull-requests.ts';
import { findRepository } from '../store/repositories.ts';
import type { RepositoryRow, PullRequestRow } from '../store/tables.ts';
import { reportProblem, tryEach } from '../repositories/forge-problems.ts';
import { ifReadable } from '../repositories/unreadable.ts';
import { newForgeComments, storeForgeComments, threadOfPull } from '../items/forge-comments.ts';

/** Reads what git does not show: closes, merges, comments, reviews and checks. It is safe to repeat. */
export async function watchPullRequests(services: Services, request: WatchRequest): Promise<void> {
  const { db, forges } = services;
  const repository = await findRepository(db, request.factory, request.repository);
  if (!repository || !forges.of(repository).hostsPullRequests) return;
  const pulls = (await openPullRequestsOf(db, repository)).filter(
    ({ number }) => request.pulls?.includes(number) ?? true,
  );
  if (request.pulls && pulls.length === 0) return;
  const watched = tryEach(pulls, (pull) => watchPullRequest(services, repository, pull));
  await ifReadable(services, reportProblem(services, repository, 'pull requests', watched));
}

async function watchPullRequest(
  services: Services,
  repository: RepositoryRow,
  known: PullRequestRow,
): Promise<void> {
  const { db } = services;
  const forge = services.forges.of(repository);
  const item = await readItem(db, known.item);
  const { state, head, base } = await forge.pollPullRequest(repository, known);
  const hasChanged = state !== 'open' || head !== known.head || base !== known.base;
  // A running claim reads the forge itself when it is released.
  if (hasChanged && !(await runningClaim(db, item.id)))
    await noteObservation(services, item.id, await observe(services, item));
  if (state !== 'open') return;

  const { comments, hasEvidenceComment } = await forge.readDiscussion(repository, known);
  const fresh = await newForgeComments(db, forge, item, comments);
  if (fresh.length > 0)
    await changeItem(services, item.id, async (tx, locked) => {
      await storeForgeComments(tx, locked, threadOfPull(known), fresh);
      await noteMemberRequest(
        tx,
        locked,
        ...fresh.map(({ request, createdAt }) => ({ ...request, writtenAt: createdAt })),
      );
    });
  if (known.comment === null || !hasEvidenceComment) {
    await updatePullRequest(db, known, { comment: null });
    await changeItem(services, item.id, noteNewFacts);
  }
  // The forge's record of the head can lag behind a push. Ours comes from git.
  const stored = (await pullRequestsOfItem(db, item.id)).find(
    (pull) => pull.repository === known.repository && pull.number === known.number,
  );
  const { head: pushed } = stored ?? known;
  const checks = await forge.readChecks(repository, pushed);
  await saveChecks(db, known, { head: pushed, checks, forge: forge.label });
  if (item.autoMerge !== null && !isDeepStrictEqual(checks, stored && pullRequestView(stored).checks))
    await changeItem(services, item.id, noteNewFacts);
}
