import { hasCode } from '../../shared/errors.ts';
import { renderComment } from '../../shared/evidence/comment.ts';
import type { ItemRef } from '../../shared/temporal/contracts.ts';
import { itemView } from '../items/views.ts';
import type { Services } from '../services.ts';
import { findItem, itemId } from '../store/items.ts';
import { saveComment } from '../store/pull-requests.ts';
import { readRepository } from '../store/repositories.ts';
import { assess } from './assess.ts';

/**
 * Evaluates the item, and edits the one comment of each pull request where it would now read differently.
 * A pull request that is no longer open keeps the comment that it had.
 */
export async function publishEvidence(services: Services, ref: ItemRef): Promise<void> {
  const { db, forge } = services;
  if (!(await findItem(db, itemId(ref)))) return;
  const assessment = await assess(services, itemId(ref));
  const pulls = assessment.snapshot.pulls.filter(({ state, comment }) => state === 'open' || !comment);
  if (pulls.length === 0) return;
  const body = renderComment(await itemView(db, assessment));
  for (const pull of pulls.filter(({ comment }) => comment !== body)) {
    try {
      await forge.writeComment(await readRepository(db, ref.factory, pull.repository), pull, body);
      await saveComment(db, pull, body);
    } catch (error) {
      // No retry mends these, and the other pull requests still get their comment.
      if (!hasCode(error, 'repository_not_linked', 'installation_suspended')) throw error;
    }
  }
}
