import { messageOf } from '../../shared/errors.ts';
import { OWN_COMMENT_START } from '../../shared/evidence/comment.ts';
import { markdownOf } from '../../shared/evidence/markdown.ts';
import type { ReplyRef } from '../../shared/temporal/contracts.ts';
import { isRefusedWith } from '../forges/errors.ts';
import { itemUrl } from '../items/url.ts';
import { reportProblem } from '../repositories/forge-problems.ts';
import type { Services } from '../services.ts';
import { closeIssueReply, findIssueReply } from '../store/issues.ts';
import { findRepository } from '../store/repositories.ts';
import type { ItemRow } from '../store/tables.ts';
import { now } from '../store/values.ts';

type Reply = { marker: string; text: string };

const GIVE_UP_MS = 7 * 24 * 3_600_000;

/** Its marker names the item, so the issue gets one link however often it is built. */
export function linkReply(services: Services, item: ItemRow): Reply {
  const url = itemUrl(services, item);
  const name = url === undefined ? `Item ${item.number}` : `[Item ${item.number}](<${url}>)`;
  return {
    marker: `${OWN_COMMENT_START}item ${item.id} -->`,
    text: `${name} builds this issue. In a terminal: \`outerlayer work show --item ${item.number}\``,
  };
}

export function refusalReply(request: string, problem: string): Reply {
  return {
    marker: `${OWN_COMMENT_START}refused ${request} -->`,
    text: `No build was started. ${markdownOf([problem])}\n\nTo ask again, comment \`/outerlayer build\`.`,
  };
}

/** Makes one attempt, and rejects if another is due. It gives up when the issue is gone, or the reply is a week old. */
export async function sendReply(services: Services, ref: ReplyRef, signal?: AbortSignal): Promise<void> {
  const { db, forges, log } = services;
  const repository = await findRepository(db, ref.factory, ref.repository);
  if (!repository) return;
  const { issue, marker } = ref;
  const key = { repository: repository.id, issue, marker };
  const reply = await findIssueReply(db, key);
  if (!reply?.text) return;
  const sending = forges
    .of(repository)
    .replyOnIssue(repository, issue, { marker, body: `${marker}\n\n${reply.text}`, signal })
    .catch((error: unknown) => {
      if (!isRefusedWith(error, 410) && reply.createdAt >= now(-GIVE_UP_MS)) throw error;
      log.warn({ ...ref, error: messageOf(error) }, 'A reply on an issue is given up');
    });
  await reportProblem(services, repository, 'replies', sending);
  await closeIssueReply(db, key);
}
