import { isDeepStrictEqual } from 'node:util';
import type { WatchRequest } from '../../shared/temporal/contracts.ts';
import { noteMemberRequest } from './requests.ts';
import { noteObservation } from './watch.ts';
import { clearOutdated } from '../evidence/outdated.ts';
import { noteNewFacts } from '../evidence/recording.ts';
import { observe } from '../items/observe.ts';
import { changeItem, type Services } from '../services.ts';
import { runningClaim } from '../store/claims.ts';
import { readItem } from '../store/items.ts';
import {
  openPullRequestsOf,
  pullRequestView,
  rereadPullRequest,
  saveChecks,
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
  const watched = tryEach(pulls, (pull) => watchPullRequest(services, repository, pull, !request.pulls));
  await ifReadable(services, reportProblem(services, repository, 'pull requests', watched));
}

async function watchPullRequest(
  services: Services,
  repository: RepositoryRow,
  known: PullRequestRow,
  isPoll: boolean,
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

  const { comments, evidence } = await forge.readDiscussion(repository, known);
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
  // The forge's record of the head can lag behind a push. Ours comes from git.
  const stored = await rereadPullRequest(db, known);
  const { checks, status } = await forge.readChecks(repository, stored.head);
  await saveChecks(db, known, { head: stored.head, checks, forge: forge.label });
  const mayMerge = item.autoMerge !== null && !isDeepStrictEqual(checks, pullRequestView(stored).checks);
  // Our own writes cause webhooks, so a correction for one could cause the next.
  const shown = { comments: evidence, status };
  const isOutdated = isPoll && (await clearOutdated(services, repository, known, shown));
  if (mayMerge || isOutdated) await changeItem(services, item.id, noteNewFacts);
}
