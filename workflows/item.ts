import { WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  condition,
  continueAsNew,
  defineSignal,
  getExternalWorkflowHandle,
  isCancellation,
  log,
  setHandler,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import type { ClaimInput, ItemRef } from '../shared/temporal/contracts.ts';
import { claim } from './claim.ts';
import { control } from './control.ts';
import { Publisher } from './publisher.ts';

export const buildRequestedSignal = defineSignal('buildRequested');
export const factsChangedSignal = defineSignal('factsChanged');
export const claimEndedSignal = defineSignal('claimEnded');
export const cancelSignal = defineSignal<[{ workflowId?: unknown } | null | undefined]>('cancel');

const MAX_HISTORY_EVENTS = 1000;

/**
 * Keeps one item moving, one claim at a time, and ends when nothing is pending. The store holds the
 * requests, so a signal that arrives twice does no harm and a new run needs no state from the last.
 */
export async function item(ref: ItemRef): Promise<void> {
  let news = true;
  const cancels = new Set<string>();
  for (const signal of [buildRequestedSignal, factsChangedSignal, claimEndedSignal]) {
    setHandler(signal, () => void (news = true));
  }
  setHandler(cancelSignal, (request) => {
    if (typeof request?.workflowId !== 'string') return log.warn('Dropped a cancel that names no workflow');
    cancels.add(request.workflowId);
    news = true;
  });

  let started: string | undefined;
  const publisher = new Publisher(ref);
  for (;;) {
    await condition(() => news || (started === undefined && publisher.idle));
    if (!news) return;
    news = false;
    for (const workflowId of cancels) {
      cancels.delete(workflowId);
      await cancelClaim(workflowId);
    }
    if (workflowInfo().historyLength > MAX_HISTORY_EVENTS) await continueAsNew<typeof item>(ref);

    const next = await control.advanceItem(ref);
    if (next && next.workflowId !== started) await startClaim(next);
    started = next?.workflowId;
    publisher.refresh();
  }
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
