import { codeBlock } from '../../shared/evidence/markdown.ts';
import { OWN_COMMENT_START } from '../../shared/evidence/comment.ts';
import type { Question } from '../../shared/schemas/conversation.ts';
import { printable } from '../../shared/text.ts';
import { noteNewFacts } from '../evidence/recording.ts';
import { itemUrl } from '../items/url.ts';
import { linked, quoted } from '../notifications/chat-text.ts';
import { recordMessage } from '../notifications/message.ts';
import type { Services } from '../services.ts';
import type { Tx } from '../store/database.ts';
import { queueIssueReply } from '../store/issues.ts';
import { issueOf } from '../store/items.ts';
import { pullRequestsOfItem } from '../store/pull-requests.ts';
import { saveQuestion } from '../store/questions.ts';
import { findRepository } from '../store/repositories.ts';
import type { ItemRow } from '../store/tables.ts';

/** Makes this the item's open question, and tells the members of it wherever they follow the item. */
export async function openQuestion(
  services: Services,
  tx: Tx,
  item: ItemRow,
  question: Question,
): Promise<void> {
  const { factory, number, repository, title } = item;
  const url = itemUrl(services, item);
  await saveQuestion(tx, item, question);
  await noteNewFacts(tx, item);
  await recordMessage(tx, services.receivers, {
    factory,
    events: ['question', 'needs-person'],
    text: `${linked(`Item ${number}`, url)} of ${quoted(repository)} waits for an answer: ${quoted(title)}\nIts agent asks: ${quoted(question.text)}`,
    data: { item: number, title, repository, url, verdict: 'waiting', question: question.text },
  });
  await askOnForge(tx, item, question);
}

/** It gets a comment of its own, since a forge tells nobody of an edit to the evidence comment. */
async function askOnForge(tx: Tx, item: ItemRow, { id, text }: Question): Promise<void> {
  const pull = (await pullRequestsOfItem(tx, item.id)).find(({ state, url }) => state === 'open' && url);
  const number = pull?.number ?? issueOf(item)?.number;
  const repository = await findRepository(tx, item.factory, pull?.repository ?? item.repository);
  if (number === undefined || !repository) return;
  await queueIssueReply(tx, repository, number, {
    marker: `${OWN_COMMENT_START}question ${id} -->`,
    text: [
      `The agent of item ${item.number} asks:`,
      codeBlock(printable(text).split('\n')).join('\n'),
      "A member's next comment here answers it.",
    ].join('\n\n'),
  });
}
