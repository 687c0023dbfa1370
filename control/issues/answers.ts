import { OWN_COMMENT_START } from '../../shared/evidence/comment.ts';
import { isAfter, noteMemberRequest } from '../automations/requests.ts';
import type { IssueEvent } from '../forges/forge.ts';
import { newForgeComments, storeForgeComments } from '../items/forge-comments.ts';
import { changeItem, type Services } from '../services.ts';
import { openItemOfIssue } from '../store/issues.ts';
import { questionOf, readItem } from '../store/items.ts';
import type { RepositoryRow } from '../store/tables.ts';
import { isBuildCommand } from './build-requests.ts';

/** Takes what members have written on an issue since its item's agent asked, as the answer. It is safe to repeat. */
export async function readAnswers(
  services: Services,
  repository: RepositoryRow,
  { issue, events, clockLagMs }: { issue: number; events: IssueEvent[]; clockLagMs: number },
): Promise<void> {
  const written = events.flatMap((event) =>
    'text' in event && !event.text.startsWith(OWN_COMMENT_START) && !isBuildCommand(event.text) ? event : [],
  );
  const id = written.length > 0 && (await openItemOfIssue(services.db, repository, issue));
  const item = id && (await readItem(services.db, id));
  const question = item && questionOf(item);
  if (!item || !question) return;
  const later = written.filter(({ at }) => isAfter(question, at, clockLagMs));
  const answers = await newForgeComments(services.db, services.forges.of(repository), item, later);
  if (answers.length === 0) return;
  await changeItem(services, item.id, async (tx, locked) => {
    await storeForgeComments(tx, locked, 'general', answers);
    await noteMemberRequest(tx, locked, ...answers.map(({ request }) => request));
  });
}
