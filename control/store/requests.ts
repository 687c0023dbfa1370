import type { Expression, ExpressionBuilder, SqlBool } from 'kysely';
import type { Message } from '../../shared/schemas/conversation.ts';
import type { Db, Tx } from './database.ts';
import { insertIfNew, rowsIn, updateRows } from './rows.ts';
import type { ClaimRow, ItemRow, RequestRow, Tables } from './tables.ts';

export type NewRequest = Pick<RequestRow, 'id' | 'kind' | 'author' | 'member' | 'text' | 'starts'>;

export type WaitingRequest = Pick<RequestRow, 'kind' | 'author' | 'member'>;

/** How much of the requests one prompt holds, in characters. Each also counts for its heading. */
const PROMPT_ROOM = 100_000;
const HEADING_LENGTH = 200;
/** Gitea sets no limit on a comment, so a longer one is stored in parts. */
const PART = /[^]{1,65536}/gu;

/** Ignores a request whose id the item already has. */
export async function insertRequests(tx: Tx, item: ItemRow, requests: NewRequest[]): Promise<void> {
  const parts = requests.flatMap(({ id, text, ...request }) =>
    (text.match(PART) ?? ['']).map((part, at) => ({
      ...request,
      id: at === 0 ? id : `${id} ${at}`,
      text: part,
    })),
  );
  for (const [place, part] of parts.entries()) {
    await insertIfNew(tx, 'requests', { ...part, item: item.id, revision: item.revision, place });
  }
}

export async function removeRequest(tx: Tx, item: string, id: string): Promise<void> {
  await tx.deleteFrom('requests').where('item', '=', item).where('id', '=', id).execute();
}

/**
 * The requests that can start an amend, one for each kind and author, oldest first. Those of a removed member
 * are left out.
 */
export function waitingRequests(db: Db, item: string): Promise<WaitingRequest[]> {
  return db
    .selectFrom('requests')
    .leftJoin('members', 'members.id', 'requests.member')
    .select(['kind', 'author', 'member'])
    .where('item', '=', item)
    .where('starts', '=', 1)
    .where((row) => row.or([row('member', 'is', null), row('members.id', 'is not', null)]))
    .groupBy(['kind', 'author', 'member'])
    .orderBy((row) => row.fn.max('revision'))
    .execute();
}

/** Stops the item's requests from starting an amend. They still go into the next agent's prompt. */
export async function deferRequests(tx: Tx, item: string): Promise<void> {
  await updateRows(tx, 'requests', { item, starts: 1 }, { starts: 0 });
}

/** The comments and requests that no agent has finished with. Those of a removed member are left out. */
export function openRequests(db: Db, item: string): Promise<Pick<RequestRow, 'kind' | 'starts'>[]> {
  return db
    .selectFrom('requests')
    .select(['kind', 'starts'])
    .where(isOpenIn(item))
    .where('kind', '!=', 'fail')
    .where((row) =>
      row.or([row('member', 'is', null), row('member', 'in', db.selectFrom('members').select('id'))]),
    )
    .execute();
}

/** Assigns the claim as many open requests as its prompt holds. The others start the next amend. */
export async function takeRequests(tx: Tx, item: string, claim: string): Promise<void> {
  const { ids } = await nextBatch(tx, item);
  if (ids.length === 0) return;
  await tx.updateTable('requests').set({ claim: null, starts: 1 }).where(isOpenIn(item)).execute();
  await tx
    .updateTable('requests')
    .set({ claim, starts: 0 })
    .where('item', '=', item)
    .where('id', 'in', ids)
    .execute();
}

/** The oldest that fit. Members' requests go before others, so that a flood from outside cannot hold them up. */
export async function nextBatch(db: Db, item: string): Promise<{ ids: string[]; leavesSome: boolean }> {
  const open = await db
    .selectFrom('requests')
    .select((row) => ['id', row.fn<number>('length', ['text']).as('length')])
    .where(isOpenIn(item))
    .orderBy((row) => row('member', 'is', null))
    .orderBy('revision')
    .orderBy('place')
    .execute();
  const ids = fitting(open, ({ length }) => length).map(({ id }) => id);
  return { ids, leavesSome: ids.length < open.length };
}

export function requestsOfClaim(db: Db, item: string, claim: string): Promise<Message[]> {
  return rowsIn(db, 'requests', { item, claim })
    .select(['id', 'kind', 'author', 'text'])
    .orderBy('revision')
    .orderBy('place')
    .execute();
}

/** What members have asked that no claim has taken, oldest first, and as much as one message holds. */
export async function unreadRequests(db: Db, item: string): Promise<(Message & { revision: number })[]> {
  const unread = await rowsIn(db, 'requests', { item, claim: null })
    .select(['id', 'kind', 'author', 'text', 'revision'])
    .where('member', 'in', db.selectFrom('members').select('id'))
    .orderBy('revision')
    .orderBy('place')
    .limit(PROMPT_ROOM / HEADING_LENGTH)
    .execute();
  return fitting(unread, ({ text }) => text.length);
}

/** The running agent has these, so they start no amend. */
export async function markRead(tx: Tx, { id: claim, item }: ClaimRow, ids: string[]): Promise<void> {
  for (const id of ids) await updateRows(tx, 'requests', { item, id, claim: null }, { claim, starts: 0 });
}

/** The item's revision up to which the claim's agent knows the thread: that of its prompt, or of its last request. */
export async function lastReadRevision(db: Db, item: string, claim: string): Promise<number> {
  const rows = [
    ...(await rowsIn(db, 'stages', { claim, name: 'provision' }).select('revision').execute()),
    ...(await rowsIn(db, 'requests', { item, claim })
      .select('revision')
      .orderBy('revision', 'desc')
      .limit(1)
      .execute()),
  ];
  return Math.max(0, ...rows.map(({ revision }) => revision));
}

export function requestStates(
  db: Db,
  item: string,
): Promise<Pick<RequestRow, 'id' | 'kind' | 'claim' | 'starts'>[]> {
  return rowsIn(db, 'requests', { item })
    .select(['id', 'kind', 'claim', 'starts'])
    .where('kind', '!=', 'outside')
    .execute();
}

/** The first of them that a prompt has room for, and at least one. */
function fitting<Request>(requests: Request[], lengthOf: (request: Request) => number): Request[] {
  let room = PROMPT_ROOM;
  return requests.filter((request, at) => (room -= lengthOf(request) + HEADING_LENGTH) >= 0 || at === 0);
}

/** A request is open until the command of a claim that has it succeeds. */
function isOpenIn(item: string): (row: ExpressionBuilder<Tables, 'requests'>) => Expression<SqlBool> {
  return (row) => {
    const unfinished = row
      .selectFrom('claims')
      .select('claims.id')
      .where('claims.item', '=', item)
      .where('pushesClosedAt', 'is', null);
    return row.and([
      row('item', '=', item),
      row.or([row('claim', 'is', null), row('claim', 'in', unfinished)]),
    ]);
  };
}
