import type { WatchRequest } from '../../shared/temporal/contracts.ts';
import { reportProblem, tryEach } from '../repositories/forge-problems.ts';
import { ifReadable } from '../repositories/unreadable.ts';
import type { Services } from '../services.ts';
import { issueCursorOf, saveIssueCursor } from '../store/issues.ts';
import { findRepository } from '../store/repositories.ts';
import type { RepositoryRow } from '../store/tables.ts';
import { advance, firstCursor } from '../repositories/issue-cursor.ts';
import { readAnswers } from './answers.ts';
import { buildRequestsIn } from './build-requests.ts';
import { readPriority } from './priority.ts';
import { startFromIssue } from './start.ts';

/**
 * Starts the builds that members asked for on issues, and takes their answers and priorities. It is safe to repeat, and to run twice at
 * once. Where nothing changed, it makes one request.
 */
export async function watchIssues(services: Services, request: WatchRequest): Promise<void> {
  const isPoll = request.pulls === undefined;
  if (!isPoll && !request.issues) return;
  const repository = await findRepository(services.db, request.factory, request.repository);
  if (!repository || !services.forges.of(repository).hostsPullRequests) return;
  await ifReadable(services, reportProblem(services, repository, 'issues', readIssues(services, repository)));
}

/** The cursor moves only when every issue was read, so whatever fails is read again. */
async function readIssues(services: Services, repository: RepositoryRow): Promise<void> {
  const forge = services.forges.of(repository);
  const cursor = issueCursorOf(repository);
  if (!cursor) return saveIssueCursor(services.db, repository, await firstCursor(forge, repository));
  const changed = await forge.listChangedIssues(repository, cursor.since);
  const clockLagMs = Date.now() - Date.parse(changed.readAt);
  const unread = changed.issues.filter(
    ({ number, isOpenIssue, changedAt }) => isOpenIssue && cursor.settled[number] !== changedAt,
  );
  await tryEach(
    unread.toSorted((a, b) => a.number - b.number),
    async (issue) => {
      const events = await forge.readIssueEvents(repository, issue.number, cursor.since);
      const recent = events.filter(({ at }) => at >= cursor.since);
      const requests = buildRequestsIn(issue, recent, services.settings.buildLabel, clockLagMs);
      await readAnswers(services, repository, { issue: issue.number, events: recent, clockLagMs });
      await readPriority(services, repository, issue);
      await startFromIssue(services, repository, issue.number, requests);
    },
  );
  await saveIssueCursor(services.db, repository, advance(cursor, changed));
}
