import type { Answer, Question } from '../../shared/schemas/conversation.ts';
import type { Tx } from './database.ts';
import { updateItem } from './items.ts';
import type { ItemRow } from './tables.ts';

/** The answer to the item's last question, until another is asked. */
export function answerOf({ answer }: ItemRow): Answer | undefined {
  return answer === null ? undefined : (JSON.parse(answer) as Answer);
}

export function saveQuestion(tx: Tx, item: ItemRow, question: Question): Promise<void> {
  return updateItem(tx, item.id, { question: JSON.stringify(question), answer: null });
}

/** Without an answer, the question is withdrawn. It stays in the thread. */
export async function closeQuestion(tx: Tx, item: ItemRow, answer?: Answer): Promise<void> {
  if (item.question !== null)
    await updateItem(tx, item.id, { question: null, answer: answer ? JSON.stringify(answer) : null });
}
