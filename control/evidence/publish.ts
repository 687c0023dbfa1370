import { hasCode } from '../../shared/errors.ts';
import { renderComment } from '../../shared/evidence/comment.ts';
import { headline } from '../../shared/evidence/headline.ts';
import type { Evidence } from '../../shared/schemas/evidence.ts';
import type { ItemRef } from '../../shared/temporal/contracts.ts';
import { itemView } from '../items/views.ts';
import type { Services } from '../services.ts';
import { findItem, itemId } from '../store/items.ts';
import { saveComment, saveStatus } from '../store/pull-requests.ts';
import { readRepository } from '../store/repositories.ts';
import type { PullRequestRow } from '../store/tables.ts';
import { assess } from './assess.ts';

/**
 * Evaluates the item, and edits the one comment of each pull request where it would now read differently.
 * A pull request that is no longer open keeps the comment that it had.
 */
export async function publishEvidence(services: Services, ref: ItemRef): Promise<void> {
  const { db } = services;
  if (!(await findItem(db, itemId(ref)))) return;
  const assessment = await assess(services, itemId(ref));
  const pulls = assessment.snapshot.pulls.filter(({ state, comment }) => state === 'open' || !comment);
  if (pulls.length === 0) return;
  const body = renderComment(await itemView(db, assessment));
  const { evidence } = assessment;
  const writes = pulls.map((pull) =>
    publishOn(services, ref.factory, pull, { body, evidence }).catch((error: unknown) => {
      // No retry mends these. The watch publishes again once the repository is back.
      if (!hasCode(error, 'repository_not_linked', 'installation_suspended')) throw error;
    }),
  );
  // One repository that fails holds back no other, and no write outlives the attempt.
  await Promise.allSettled(writes);
  await Promise.all(writes);
}

/** What is stored is cleared before a write to GitHub, so that one of unknown outcome never spares the next. */
async function publishOn(
  { db, forge, github }: Services,
  factory: string,
  pull: PullRequestRow,
  { body, evidence }: { body: string; evidence: Evidence },
): Promise<void> {
  const repository = await readRepository(db, factory, pull.repository);
  const isOnGitHub = repository.forge === 'github';
  const status = `${pull.head} ${headline(evidence)}`;
  if (isOnGitHub && pull.comment !== body) await saveComment(db, pull, null);
  if (isOnGitHub && github?.app.settings.commitStatus && pull.status !== status) {
    await saveStatus(db, pull, null);
    await github.forge.writeStatus(repository, pull.head, evidence);
    await saveStatus(db, pull, status);
  }
  if (pull.comment === body) return;
  await forge.writeComment(repository, pull, body);
  await saveComment(db, pull, body);
}
