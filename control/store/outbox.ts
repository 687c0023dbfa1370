import type { ItemSignal, QueueSignal } from '../../shared/temporal/messages.ts';
import { ITEM_WORKFLOW, itemWorkflowId } from '../../shared/temporal/names.ts';
import { tracer } from '../../shared/tracing/tracing.ts';
import type { Db, Tx } from './database.ts';
import { rowsIn, updateRows } from './rows.ts';
import type { ItemRow, Tables } from './tables.ts';
import { newId } from './values.ts';

/** Starts a workflow. With a signal it does so whenever none of that id runs, and without one only once. */
export interface OutboxMessage {
  workflowType: string;
  workflowId: string;
  input: { factory: string };
  signal?: ItemSignal | QueueSignal;
}

const MESSAGES_AT_ONCE = 1000;

export type UnsentMessage = OutboxMessage & { id: string };

const queuing = new WeakSet<Tx>();

export function hasQueuedMessages(tx: Tx): boolean {
  return queuing.has(tx);
}

/** The message is sent if, and only if, the transaction commits. Writers to one workflow must hold one lock. */
export async function queueMessage(tx: Tx, message: OutboxMessage): Promise<void> {
  const { last } = await rowsIn(tx, 'outbox', { workflowId: message.workflowId })
    .select((row) => row.fn.max<number | null>('ordinal').as('last'))
    .executeTakeFirstOrThrow();
  await insert(tx, [rowOf(message, (last ?? 0) + 1)]);
}

/** What its workflow then does counts under the current span. The item must be locked. */
export async function queueSignal(tx: Tx, item: ItemRow, signal: ItemSignal): Promise<void> {
  const trace = tracer.current();
  if (trace !== undefined) await updateRows(tx, 'items', { id: item.id }, { trace });
  await queueMessage(tx, signalTo(item, signal));
}

/** For items that this transaction has made. */
export async function queueFirstSignals(tx: Tx, items: ItemRow[], signal: ItemSignal): Promise<void> {
  await insert(
    tx,
    items.map((item) => rowOf(signalTo(item, signal), 1)),
  );
}

export async function factoriesWithMessages(db: Db): Promise<string[]> {
  const rows = await db.selectFrom('outbox').select('factory').distinct().execute();
  return rows.map(({ factory }) => factory);
}

/** The next ones to send. Those of one workflow are in the order in which they were queued. */
export async function unsentMessages(db: Db, factory: string): Promise<UnsentMessage[]> {
  const rows = await rowsIn(db, 'outbox', { factory })
    .selectAll()
    .orderBy('ordinal')
    .limit(MESSAGES_AT_ONCE)
    .execute();
  return rows.map(({ id, workflowId, message }) => ({
    ...(JSON.parse(message) as OutboxMessage),
    id,
    workflowId,
  }));
}

export async function removeMessage(db: Db, id: string): Promise<void> {
  await db.deleteFrom('outbox').where('id', '=', id).execute();
}

async function insert(tx: Tx, rows: Tables['outbox'][]): Promise<void> {
  queuing.add(tx);
  await tx.insertInto('outbox').values(rows).execute();
}

function signalTo({ factory, number }: ItemRow, signal: ItemSignal): OutboxMessage {
  const input = { factory, item: number };
  return { workflowType: ITEM_WORKFLOW, workflowId: itemWorkflowId(input), input, signal };
}

function rowOf({ workflowId, ...message }: OutboxMessage, ordinal: number): Tables['outbox'] {
  return {
    id: newId(),
    factory: message.input.factory,
    workflowId,
    ordinal,
    message: JSON.stringify(message),
  };
}
