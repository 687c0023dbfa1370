import { AgentName } from '../../shared/schemas/settings.ts';
import { readAutomations } from '../store/automations.ts';
import { claimsOfItem } from '../store/claims.ts';
import type { Db } from '../store/database.ts';
import { pullRequestsOfItem } from '../store/pull-requests.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';

export const STILL_READ = 'Ask for a build, and its agent gets the comment.';

/** Why a member's comment reaches no agent for now. Undefined when it does. It mirrors the conditions of `decide`. */
export async function whyNoAmend(db: Db, item: ItemRow): Promise<string | undefined> {
  if (item.state === 'closed') return 'No amend starts, since the item is closed. Make a new item.';
  const claims = await claimsOfItem(db, item.id);
  // A claim takes each request that was made before it starts.
  if (claims.some(({ status, runsAgent }) => status === 'waiting' && runsAgent === 1)) return undefined;
  if (item.question !== null || claims.some(isSteerable)) return undefined;
  const cause = await obstacle(db, item, claims);
  return cause && `No amend starts, since ${cause}. ${STILL_READ}`;
}

function isSteerable({ status, agent, pushesClosedAt, cancelledAt }: ClaimRow): boolean {
  return status === 'running' && AgentName.safeParse(agent).success && !pushesClosedAt && !cancelledAt;
}

async function obstacle(db: Db, item: ItemRow, claims: ClaimRow[]): Promise<string | undefined> {
  const pulls = await pullRequestsOfItem(db, item.id);
  if (pulls.length === 0 && claims.every(({ host }) => host === null)) return 'the item has not been built';
  if (pulls.length > 0 && !pulls.some(({ state }) => state === 'open'))
    return 'its work is merged or withdrawn';
  if (item.paused !== null) return 'the item is paused';
  if (item.automations === 0) return 'this item was made without automations';
  const { switches } = await readAutomations(db, item.factory);
  return switches['answer-comments'] ? undefined : 'the automation answer-comments is off';
}
