import { hasEnded } from '../../shared/claims/status.ts';
import type { Delivery } from '../../shared/schemas/conversation.ts';
import type { Comment } from '../../shared/schemas/items.ts';
import { STILL_READ, whyNoAmend } from '../automations/why-no-amend.ts';
import { attachmentsOfItem } from '../store/attachments.ts';
import { claimsOfItem } from '../store/claims.ts';
import { commentIdsOf } from '../store/comments.ts';
import type { Db } from '../store/database.ts';
import { requestStates } from '../store/requests.ts';
import { agentStarts } from '../store/stages.ts';
import type { ItemRow, RequestRow } from '../store/tables.ts';

/** Adds to each comment its attachments, and whether an agent has it. */
export async function withDeliveries(db: Db, item: ItemRow, comments: Comment[]): Promise<Comment[]> {
  if (comments.length === 0) return comments;
  const claims = await claimsOfItem(db, item.id);
  const live = claims.filter((claim) => claim.runsAgent === 1 && !hasEnded(claim) && !claim.cancelledAt);
  const ranAgent = new Set((await agentStarts(db, item.id)).map(({ claim }) => claim));
  const obstacle = await whyNoAmend(db, item);
  const deliveryOf = ({ kind, claim, starts }: Pick<RequestRow, 'kind' | 'claim' | 'starts'>): Delivery => {
    if (claim !== null && ranAgent.has(claim)) return { state: 'delivered', claim };
    const isTaken = live.some(({ id, status }) => id === claim || status === 'waiting');
    if (isTaken || (starts === 1 && (kind === 'member' || obstacle === undefined)))
      return { state: 'pending' };
    return { state: 'held', reason: obstacle ?? `No amend starts for it. ${STILL_READ}` };
  };
  const deliveries = new Map(
    (await requestStates(db, item.id)).flatMap((request) =>
      commentIdsOf(item.id, request.id).map((id) => [id, deliveryOf(request)] as const),
    ),
  );
  const attachments = await attachmentsOfItem(db, item.id);
  return comments.map((comment) => {
    const own = attachments.filter((one) => one.comment === comment.id);
    return {
      ...comment,
      delivery: deliveries.get(comment.id),
      attachments: own.length > 0 ? own : undefined,
    };
  });
}
