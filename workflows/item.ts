import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  allHandlersFinished,
  CancellationScope,
  condition,
  continueAsNew,
  deprecatePatch,
  getExternalWorkflowHandle,
  isCancellation,
  startChild,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import type { ClaimInput, ItemRef } from '../shared/temporal/contracts.ts';
import { claim } from './claim.ts';
import { claimAttributes, itemAttributes, showWaitForAnswer } from './temporal-ui.ts';
import { control } from './control.ts';
import { Inbox, type Unread } from './inbox.ts';
import { Publisher } from './publisher.ts';
import { isSameTurn, turnChangedSignal } from './turn.ts';

const MAX_HISTORY_EVENTS = 500;
/** This many requests fit into one payload, whatever their text. */
const REQUEST_BATCH = 100;
/** What a new run may inherit, in characters of JSON. */
const MAX_CARRIED_LENGTH = 250_000;

/**
 * Keeps one item moving, one claim at a time, and ends when nothing is pending and no question is open. The store holds the facts,
 * so a signal that arrives twice does no harm, and a new run needs only what the last one had not read.
 */
export async function item(ref: ItemRef, carried?: Unread): Promise<void> {
  const inbox = new Inbox(ref, carried);
  // Set here, since outside programs start this workflow too. A continued run inherits them.
  if (!carried) upsertSearchAttributes(itemAttributes(ref));
  try {
    await keepMoving(ref, inbox, { isContinued: carried !== undefined });
  } catch (error) {
    if (!isCancellation(error)) throw error;
    // A run that was cancelled before an upgrade, and still waits for its claims, holds this marker.
    deprecatePatch('cancelled-item-cancels-its-claims');
    await CancellationScope.nonCancellable(() => cancelClaims(ref, inbox));
    throw error;
  }
}

/** Goes on until the claims have ended and the comments say so, since signals to a closing workflow are lost. */
async function cancelClaims(ref: ItemRef, inbox: Inbox): Promise<void> {
  inbox.isHandingOver = false;
  await storeRequests(ref, inbox.unread);
  const cancelled = await control.cancelItem(ref);
  inbox.note('urgent');
  await keepMoving(ref, inbox, { isContinued: false, cancelled });
}

/** `cancelled` is set once this run is cancelled, and holds the workflow ids of the claims that it waits for. */
async function keepMoving(
  ref: ItemRef,
  inbox: Inbox,
  { isContinued, cancelled }: { isContinued: boolean; cancelled?: string[] },
): Promise<void> {
  const { unread } = inbox;
  const publisher = new Publisher(ref);
  // The last run may have continued as new while it was updating the comments.
  if (isContinued) publisher.refresh();
  const isLong = (): boolean => workflowInfo().historyLength > MAX_HISTORY_EVENTS;
  let hasAdvanced = false;
  let started: ClaimInput | undefined;
  let awaitsAnswer = false;
  const isIdle = (): boolean =>
    started === undefined && !awaitsAnswer && publisher.idle && allHandlersFinished();
  for (;;) {
    await condition(() => inbox.hasSignals || isLong() || isIdle());
    if (!inbox.hasSignals && !isLong()) return;
    await inbox.settle(isLong);

    // Each run stores and advances at least once, so that a flood cannot keep the item from moving.
    if (isLong() && hasAdvanced) await handOver(ref, inbox);
    unread.isUrgent = false;
    await storeRequests(ref, unread);
    for (const workflowId of unread.cancels.splice(0))
      await unlessClosed(getExternalWorkflowHandle(workflowId).cancel());

    const advance = await control.advanceItem(ref);
    const next = advance && 'workflowId' in advance ? advance : undefined;
    awaitsAnswer = advance?.awaitsAnswer ?? false;
    showWaitForAnswer(ref, advance?.awaitsAnswer && advance.itemUrl);
    // A run can be cancelled only once, so a claim that was asked for since then gets a new run.
    if (next && cancelled?.includes(next.workflowId) === false) await handOver(ref, inbox);
    if (next) await startOrUpdate(next, started);
    started = next;
    hasAdvanced = true;
    publisher.refresh();
  }
}

async function handOver(ref: ItemRef, inbox: Inbox): Promise<never> {
  const { unread } = inbox;
  inbox.isHandingOver = true;
  if (!allHandlersFinished()) await condition(allHandlersFinished);
  while (JSON.stringify(unread).length > MAX_CARRIED_LENGTH && unread.requests.length > 0)
    await storeRequests(ref, unread);
  return continueAsNew<typeof item>(ref, unread);
}

async function storeRequests(ref: ItemRef, { requests }: Unread): Promise<void> {
  const batches = Array.from({ length: Math.ceil(requests.length / REQUEST_BATCH) }, () =>
    requests.splice(0, REQUEST_BATCH),
  );
  await Promise.all(batches.map((batch) => control.storeRequests(ref, batch)));
}

/** A claim that waits is told when its turn has changed, or may have. */
async function startOrUpdate(next: ClaimInput, started: ClaimInput | undefined): Promise<void> {
  const { workflowId, turn } = next;
  const knowsTurn =
    workflowId === started?.workflowId ? isSameTurn(turn, started.turn) : await startClaim(next);
  if (turn && !knowsTurn)
    await unlessClosed(getExternalWorkflowHandle(workflowId).signal(turnChangedSignal, turn));
}

/** Returns false if an earlier run has started it. */
async function startClaim(input: ClaimInput): Promise<boolean> {
  try {
    await startChild(claim, {
      args: [input],
      workflowId: input.workflowId,
      staticSummary: `Item ${input.item}: ${input.queue}`,
      typedSearchAttributes: claimAttributes(input),
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      parentClosePolicy: 'ABANDON',
      cancellationType: 'ABANDON',
    });
    return true;
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    return false;
  }
}

/** A claim whose workflow has closed, or never began, has nothing to be told. */
async function unlessClosed(telling: Promise<void>): Promise<void> {
  try {
    await telling;
  } catch (error) {
    if (isCancellation(error)) throw error;
  }
}
