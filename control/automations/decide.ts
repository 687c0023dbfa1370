import { hasEnded } from '../../shared/claims/status.ts';
import type { Automation } from '../../shared/schemas/automations.ts';
import type { PastClaim, ItemState, Stale } from './item-state.ts';
import type { ClaimRequest } from '../store/claims.ts';
import type { WaitingRequest } from '../store/requests.ts';

export type Decision =
  | { action: 'nothing' }
  | { action: 'claim'; request: ClaimRequest }
  | { action: 'ask for a person'; why: string };

const MAX_TAKEOVERS = 2;
const MAX_IN_A_ROW = 2;
const MAX_AGENT_AMENDS = 4;
const NOTHING: Decision = { action: 'nothing' };

/**
 * What should happen next to an item. Acting on a decision changes the item's state, so the same decision is
 * never made twice.
 */
export function decide(state: ItemState): Decision {
  const { claims } = state;
  if (!state.isOpen || state.hasQuestion || !claims.every(hasEnded)) return NOTHING;
  const last = claims.at(-1);
  const takeover = last && !state.isPaused && takeoverOf(last, claims);
  if (takeover) return { action: 'claim', request: takeover };

  const isBuilt = claims.some(({ reachedHost }) => reachedHost);
  const pending = pendingWorkOf(state, isBuilt);
  const person = pending.requests.findLast(({ member }) => member !== null);
  if (person) return amend(pending.automations, person);
  if (!state.isAutomated || last?.status !== 'succeeded') return NOTHING;

  const recent = claimsSinceMemberRequest(claims);
  const spent = budgetSpent(state, recent);
  const untried = pending.automations.filter(
    (one) => one === 'outside-requests' || timesTried(one, recent) < MAX_IN_A_ROW,
  );
  if (!spent && untried.length > 0) return amend(untried, undefined);

  const rerecord = isBuilt && rerecordOf(state);
  if (rerecord) return { action: 'claim', request: rerecord };
  const hasAsked = state.askedAfter >= (recent[0]?.ordinal ?? 0);
  if (pending.automations.length === 0 || hasAsked) return NOTHING;
  return { action: 'ask for a person', why: spent ?? describeFailedAttempts(state, pending.automations) };
}

/** Identifies a candidate together with the proofs and checks that are out of date for it. */
export function staleKey({ candidateKey, proofs, checks }: Stale): string {
  return JSON.stringify([candidateKey, proofs.toSorted(), checks.toSorted()]);
}

/** The claim that continues one whose host was lost. It runs no agent if the command had already succeeded. */
function takeoverOf(last: PastClaim, claims: PastClaim[]): ClaimRequest | undefined {
  const takeovers = claims.length - 1 - claims.findLastIndex(({ takesOver }) => !takesOver);
  if (last.code !== 'host_lost' || takeovers >= MAX_TAKEOVERS) return undefined;
  const { queue, only, requestedBy, requester, automations, rerecords, repairs } = last;
  const runsAgent = last.runsAgent && !last.commandSucceeded;
  return { queue, runsAgent, only, requestedBy, requester, automations, rerecords, repairs, takesOver: true };
}

/** The requests and automations that call for an agent, before any limit is applied. */
function pendingWorkOf(
  state: ItemState,
  isBuilt: boolean,
): { requests: WaitingRequest[]; automations: Automation[] } {
  const { pullRequest, isAutomated, switches } = state;
  const isOn = (automation: Automation): boolean => isAutomated && switches[automation];
  const isUnderWay = pullRequest === 'open' || (pullRequest === 'none' && isBuilt);
  const isOurs = pullRequest === 'open' && isBuilt;
  const requests = state.requests.filter(
    ({ kind }) =>
      kind === 'member' || (isUnderWay && isOn(kind === 'outside' ? 'outside-requests' : 'answer-comments')),
  );
  const wanted: [Automation, boolean][] = [
    ['answer-comments', requests.some(({ kind }) => kind === 'comment' || kind === 'fail')],
    ['outside-requests', requests.some(({ kind }) => kind === 'outside')],
    ['fix-failed-checks', isOurs && state.failedChecks.length > 0],
    ['resolve-conflicts', isOurs && state.hasConflict],
  ];
  return { requests, automations: wanted.flatMap(([one, applies]) => (applies && isOn(one) ? one : [])) };
}

/**
 * An amend that a member caused runs with that member's access. If a comment caused it, only `answer-comments`
 * can switch it off.
 */
function amend(automations: Automation[], person: WaitingRequest | undefined): Decision {
  const authority: Pick<ClaimRequest, 'requestedBy' | 'requester' | 'automations'> = person
    ? {
        requestedBy: person.author,
        requester: person.member,
        automations: person.kind === 'member' ? [] : ['answer-comments'],
      }
    : { requestedBy: automations.join(', '), requester: null, automations };
  return { action: 'claim', request: { queue: 'amend', runsAgent: true, ...authority } };
}

function rerecordOf({
  switches,
  pullRequest,
  hasConflict,
  stale,
  claims,
}: ItemState): ClaimRequest | undefined {
  const automation = 'record-proofs-again';
  if (!switches[automation] || pullRequest !== 'open' || hasConflict) return undefined;
  const key = staleKey(stale);
  const isNew = !claims.some(
    ({ rerecords, unrecordedProofsKey }) => rerecords === key || unrecordedProofsKey === key,
  );
  if (stale.proofs.length + stale.checks.length === 0 || !isNew) return undefined;
  return {
    queue: 'amend',
    runsAgent: false,
    requestedBy: automation,
    requester: null,
    automations: [automation],
    rerecords: key,
  };
}

/** The claims since a member last asked for an agent, that one included. The automations' limits count only these. */
function claimsSinceMemberRequest(claims: PastClaim[]): PastClaim[] {
  const start = claims.findLastIndex(
    ({ requester, runsAgent, takesOver }) => requester !== null && runsAgent && !takesOver,
  );
  return claims.slice(Math.max(start, 0));
}

function agentAmends(recent: PastClaim[]): PastClaim[] {
  return recent.filter(({ queue, runsAgent, takesOver }) => queue === 'amend' && runsAgent && !takesOver);
}

function timesTried(automation: Automation, recent: PastClaim[]): number {
  return agentAmends(recent).filter(({ automations }) => automations.includes(automation)).length;
}

function budgetSpent(state: ItemState, recent: PastClaim[]): string | undefined {
  if (agentAmends(recent).length >= MAX_AGENT_AMENDS)
    return `An agent has amended this item ${MAX_AGENT_AMENDS} times since a person last asked.`;
  return costCapReached(state);
}

export function costCapReached({ costUsd, costCapUsd, claims }: ItemState): string | undefined {
  const spentUsd = costUsd - (claimsSinceMemberRequest(claims)[0]?.costBefore ?? 0);
  if (costCapUsd === null || spentUsd < costCapUsd) return undefined;
  return `This item has cost $${spentUsd.toFixed(2)} since a person last asked, and the cap is $${costCapUsd.toFixed(2)}.`;
}

function describeFailedAttempts({ failedChecks }: ItemState, pending: Automation[]): string {
  return [
    pending.includes('fix-failed-checks') &&
      `After ${MAX_IN_A_ROW} amends, these checks still fail: ${failedChecks.join(', ')}.`,
    pending.includes('resolve-conflicts') &&
      `After ${MAX_IN_A_ROW} amends, the branch still has a merge conflict.`,
  ]
    .filter(Boolean)
    .join(' ');
}
