import { Refusal } from '../../shared/errors.ts';
import type { Question } from '../../shared/schemas/conversation.ts';
import type { ItemRef, OutsideRequest, Refused } from '../../shared/temporal/contracts.ts';
import { noteNewFacts } from '../evidence/recording.ts';
import { refuseIfClosed } from '../items/refuse-if-closed.ts';
import { changeItem, type Services } from '../services.ts';
import { readAutomations } from '../store/automations.ts';
import type { Tx } from '../store/database.ts';
import { findItem, itemId, questionOf } from '../store/items.ts';
import { closeQuestion } from '../store/questions.ts';
import { insertRequests, removeRequest, type NewRequest } from '../store/requests.ts';
import type { ItemRow } from '../store/tables.ts';
import { flag, now } from '../store/values.ts';

export interface MemberRequest extends Omit<NewRequest, 'starts'> {
  /** Set for a comment that was found on a forge. */
  writtenAt?: string;
}

/**
 * Stores a member's request for the agent. A comment or fail that is made while the automation is off starts no
 * amend, even after it is switched on. The first comment or request after a question is its answer, and always does.
 */
export async function noteMemberRequest(tx: Tx, item: ItemRow, ...given: MemberRequest[]): Promise<void> {
  const { switches } = await readAutomations(tx, item.factory);
  const question = questionOf(item);
  const answer =
    question &&
    given.find(({ kind, writtenAt }) => kind !== 'fail' && (!writtenAt || isAfter(question, writtenAt)));
  const requests = given.map(({ writtenAt: _when, ...request }): NewRequest => {
    if (request.id !== answer?.id)
      return { ...request, starts: flag(request.kind === 'member' || switches['answer-comments']) };
    const text = `You asked: ${question?.text}
The answer: ${request.text}`;
    return { ...request, kind: 'member', text, starts: 1 };
  });
  await insertRequests(tx, item, requests);
  if (answer)
    await closeQuestion(tx, item, {
      message: answer.id,
      author: answer.author,
      text: answer.text,
      at: now(),
    });
  await noteNewFacts(tx, item);
}

/** A forge cuts the fraction off its second. */
export function isAfter({ askedAt }: Question, writtenAt: string, clockLagMs = 0): boolean {
  return Date.parse(writtenAt) + clockLagMs + 1000 > Date.parse(askedAt);
}

/** A person's new result for a check replaces the request that their earlier fail made. A pass withdraws it. */
export async function notePersonsResult(
  tx: Tx,
  item: ItemRow,
  by: Pick<NewRequest, 'author' | 'member'>,
  { name, result, reason }: { name: string; result: string; reason?: string | undefined },
): Promise<void> {
  const id = `fail:${name}`;
  await removeRequest(tx, item.id, id);
  if (result === 'fail')
    await noteMemberRequest(tx, item, {
      ...by,
      id,
      kind: 'fail',
      text: `${name}: ${reason ?? 'no reason given'}`,
    });
}

/** Refuses while outside requests are off for this item. */
export async function noteOutsideRequests(tx: Tx, item: ItemRow, requests: OutsideRequest[]): Promise<void> {
  const { switches } = await readAutomations(tx, item.factory);
  if (!switches['outside-requests'] || item.automations === 0) {
    const advice =
      item.automations === 0 ? 'A member can still ask.' : 'Run "outerlayer automation on outside-requests".';
    throw new Refusal(403, 'automation_off', `Outside requests are off for this item. ${advice}`);
  }
  await insertRequests(
    tx,
    item,
    requests.map(({ id, by = 'a signal', reason }) => ({
      id: `request:${id}`,
      kind: 'outside',
      author: by,
      member: null,
      text: reason,
      starts: 1,
    })),
  );
}

/** Stores the amend requests that reached the item's workflow, or says why not. */
export async function storeRequests(
  services: Services,
  ref: ItemRef,
  requests: OutsideRequest[],
): Promise<Refused | undefined> {
  try {
    if (!(await findItem(services.db, itemId(ref))))
      throw new Refusal(404, 'not_found', `The factory ${ref.factory} has no item ${ref.item}.`);
    await changeItem(services, itemId(ref), (tx, item) => {
      refuseIfClosed(item);
      return noteOutsideRequests(tx, item, requests);
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const { code, message } = error;
    services.log.warn({ ...ref, count: requests.length, code }, 'Dropped amend requests');
    return { code, message };
  }
}
