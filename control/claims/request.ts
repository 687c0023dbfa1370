import { hasEnded } from '../../shared/claims/status.ts';
import { Refusal } from '../../shared/errors.ts';
import type { Stage } from '../../shared/schemas/evidence.ts';
import type { AgentChoices } from '../../shared/schemas/settings.ts';
import { SIGNALS } from '../../shared/temporal/messages.ts';
import { cancelMerge } from '../merges/leave.ts';
import { choicesColumn, withDefaults } from '../store/choices.ts';
import {
  cancelClaim,
  claimRequestOf,
  claimsOfItem,
  insertClaim,
  requestColumns,
  updateClaim,
  type ClaimRequest,
} from '../store/claims.ts';
import type { Tx } from '../store/database.ts';
import { queueSignal } from '../store/outbox.ts';
import { pullRequestsOfItem } from '../store/pull-requests.ts';
import { closeQuestion } from '../store/questions.ts';
import { deferRequests } from '../store/requests.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';

/** Who cancelled, where a workflow was. Temporal does not tell a workflow more. */
export const IN_TEMPORAL = 'Temporal';

export type Requester = Pick<ClaimRequest, 'requestedBy' | 'requester'>;

export function requestBuild(
  tx: Tx,
  item: ItemRow,
  by: Requester & Pick<ClaimRequest, 'fresh'>,
  choices: AgentChoices = {},
): Promise<ClaimRow> {
  return requestClaim(tx, item, { ...by, queue: 'build', runsAgent: true, automations: [] }, choices);
}

export async function requestRerun(tx: Tx, item: ItemRow, by: Requester, only: Stage): Promise<ClaimRow> {
  if (!(await pullRequestsOfItem(tx, item.id)).some(({ state }) => state === 'open')) {
    throw new Refusal(
      409,
      'nothing_to_rerun',
      `Item ${item.number} has no open pull request. Ask for a build first.`,
    );
  }
  return requestClaim(tx, item, { ...by, queue: 'amend', runsAgent: false, only, automations: [] });
}

/** It also withdraws the agent's question, and takes the item out of the merge queue. */
export async function cancelClaims(tx: Tx, item: ItemRow, by: string): Promise<ClaimRow[]> {
  await deferRequests(tx, item.id);
  await closeQuestion(tx, item);
  if (item.question !== null) await queueSignal(tx, item, { name: SIGNALS.factsChanged });
  const cancelled: ClaimRow[] = [];
  for (const claim of await claimsOfItem(tx, item.id))
    if (!hasEnded(claim)) cancelled.push(await cancelClaim(tx, item, claim, by));
  await cancelMerge(tx, item);
  return cancelled;
}

/**
 * Reuses an equal claim that is still waiting. If a member repeats a runner's request, the claim gets that
 * member's access.
 */
async function requestClaim(
  tx: Tx,
  item: ItemRow,
  request: ClaimRequest,
  choices?: AgentChoices,
): Promise<ClaimRow> {
  await queueSignal(tx, item, { name: SIGNALS.buildRequested });
  const waiting = (await claimsOfItem(tx, item.id)).find((claim) => {
    const { queue, only, runsAgent } = claimRequestOf(claim);
    return (
      claim.status === 'waiting' &&
      queue === request.queue &&
      only === request.only &&
      runsAgent === request.runsAgent
    );
  });
  if (!waiting) return insertClaim(tx, item, request, choices);
  if (
    choicesColumn(choices) !== null &&
    choicesColumn(await withDefaults(tx, item, choices)) !== waiting.choices
  ) {
    throw new Refusal(
      409,
      'build_waiting',
      `A build of item ${item.number} is waiting with another agent, model or limit. Cancel it with "outerlayer work cancel", and ask again.`,
    );
  }
  return request.requester === null
    ? waiting
    : updateClaim(
        tx,
        waiting.id,
        requestColumns({ ...request, fresh: request.fresh ?? claimRequestOf(waiting).fresh }),
      );
}
