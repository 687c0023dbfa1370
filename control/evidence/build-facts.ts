import { candidateKey } from '../../shared/claims/candidate.ts';
import { hasEnded } from '../../shared/claims/status.ts';
import type { BuildFacts } from '../../shared/evidence/build-outcome.ts';
import { questionOf } from '../store/items.ts';
import type { ClaimRow } from '../store/tables.ts';
import { claimFact } from './facts.ts';
import type { ItemRecords } from './item-records.ts';

export function buildFactsOf(records: ItemRecords, changedPaths: string[] | null): BuildFacts {
  const { claims, pulls, heads } = records;
  const last = claims.findLast(hasEnded);
  const unfinished = unfinishedClaim(records);
  const wasClosed = pulls.length > 0 && last?.status === 'succeeded';
  return {
    hasPullRequest: pulls.some(({ state }) => state !== 'closed'),
    isEmpty:
      changedPaths?.length === 0 &&
      pulls.some(({ state, head }) => state === 'open' && heads.some((one) => one.head === head)),
    claim: claimFact(records),
    question: questionOf(records.item)?.text,
    lastReason: wasClosed ? 'Its work was closed or deleted without a merge.' : (last?.reason ?? undefined),
    setUpFailure: last?.setUpFailure
      ? { ...(JSON.parse(last.setUpFailure) as object), claim: last.id }
      : undefined,
    unfinished: unfinished && { claim: unfinished.id, reason: unfinished.reason ?? '' },
  };
}

/** The newest claim that ran an agent, if that did not finish, the heads have not moved and no claim has succeeded since. */
function unfinishedClaim({ claims, candidate }: ItemRecords): ClaimRow | undefined {
  const deciding = claims.findLast(({ status, unfinished }) => status === 'succeeded' || unfinished !== null);
  return deciding?.unfinished === 1 && [null, candidateKey(candidate)].includes(deciding.endHeads)
    ? deciding
    : undefined;
}
