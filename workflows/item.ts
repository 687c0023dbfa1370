import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  condition,
  continueAsNew,
  getExternalWorkflowHandle,
  isCancellation,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import type { ClaimInput, ItemRef, OutsideRequest } from '../shared/temporal/contracts.ts';
import { claim } from './claim.ts';
import { control } from './control.ts';
import { Inbox, type Unread } from './inbox.ts';
import { Publisher } from './publisher.ts';

const MAX_HISTORY_EVENTS = 500;
/** So many requests fit into one payload with room to spare. */
const REQUEST_BATCH = 50;

/**
 * Keeps one item moving, one claim at a time, and ends when nothing is pending. The store holds the facts,
 * so a signal that arrives twice does no harm, and a new run needs only what the last one had not read.
 */
export async function item(ref: ItemRef, carried?: Unread): Promise<void> {
  const inbox = new Inbox(carried);
  const { unread } = inbox;
  const publisher = new Publisher(ref);
  const isLong = (): boolean => workflowInfo().historyLength > MAX_HISTORY_EVENTS;
  let started: string | undefined;
  for (;;) {
    await condition(() => inbox.hasNews || isLong() || (started === undefined && publisher.idle));
    if (!inbox.hasNews && !isLong()) return;
    await inbox.settle(isLong);

    do await storeRequests(ref, unread.requests.splice(0));
    while (unread.requests.length > REQUEST_BATCH);
    if (isLong()) await continueAsNew<typeof item>(ref, unread);
    unread.isUrgent = false;
    for (const workflowId of unread.cancels.splice(0)) await cancelClaim(workflowId);

    const next = await control.advanceItem(ref);
    if (next && next.workflowId !== started) await startClaim(next);
    started = next?.workflowId;
    publisher.refresh();
  }
}

async function storeRequests(ref: ItemRef, requests: OutsideRequest[]): Promise<void> {
  while (requests.length > 0) await control.storeRequests(ref, requests.splice(0, REQUEST_BATCH));
}

async function startClaim(input: ClaimInput): Promise<void> {
  try {
    await startChild(claim, {
      args: [input],
      workflowId: input.workflowId,
      workflowIdReusePolicy: 'REJECT_DUPLICATE',
      parentClosePolicy: 'ABANDON',
      cancellationType: 'ABANDON',
    });
  } catch (error) {
    if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
  }
}

/** A claim whose workflow has closed, or never began, has nothing to cancel. */
async function cancelClaim(workflowId: string): Promise<void> {
  try {
    await getExternalWorkflowHandle(workflowId).cancel();
  } catch (error) {
    if (isCancellation(error)) throw error;
  }
}
