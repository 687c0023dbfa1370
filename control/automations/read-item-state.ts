import { candidateKey } from '../../shared/claims/candidate.ts';
import { MERGE_RESULT } from '../../shared/evidence/merge-queue.ts';
import type { Policy } from '../../shared/policy/policy.ts';
import type { Facts, ResultFact } from '../../shared/schemas/facts.ts';
import type { Sources } from '../evidence/assess.ts';
import { costOfItem } from '../evidence/cost.ts';
import { factsOf } from '../evidence/facts.ts';
import type { ItemRecords } from '../evidence/item-records.ts';
import { mergeFailureOf } from '../evidence/merge-result.ts';
import { definedResults, evaluate, STAGE_ROWS, stageOf } from '../stages/rows.ts';
import { readAutomations } from '../store/automations.ts';
import { claimRequestOf } from '../store/claims.ts';
import type { Db } from '../store/database.ts';
import { waitingRequests } from '../store/requests.ts';
import type { ClaimRow } from '../store/tables.ts';
import type { ItemState, PastClaim, Stale } from './item-state.ts';

/** The code of an amend that was withdrawn before it started. The automations ignore such a claim. */
export const NOT_NEEDED = 'not_needed';

/** The failure codes that the change itself causes. No agent can fix a broken environment. */
export const FIXABLE_CODES = [
  'exit_status',
  'item_failed',
  'criteria_failed',
  'tests_failed',
  'too_many_failures',
  'no_new_test',
  'no_mutant_caught',
  'report_invalid',
];

export async function readItemState(db: Db, records: ItemRecords, sources: Sources): Promise<ItemState> {
  const { item, pulls, heads } = records;
  const { policy, changedPaths } = sources;
  const { switches, costCapUsd } = await readAutomations(db, item.factory);
  const isOpen = pulls.some(({ state }) => state === 'open');
  const { code = '', failsOnBase } = mergeFailureOf(records) ?? {};
  return {
    isOpen: item.state === 'open',
    isAutomated: item.automations === 1,
    isPaused: item.paused !== null,
    hasQuestion: item.question !== null,
    switches,
    claims: records.claims.filter(({ code }) => code !== NOT_NEEDED).map(pastClaim),
    pullRequest: isOpen ? 'open' : pulls.length > 0 ? 'ended' : 'none',
    requests: await waitingRequests(db, item.id),
    failedChecks: [
      ...(policy ? fixableChecks(policy, factsOf(records, policy, changedPaths), records) : []),
      ...(FIXABLE_CODES.includes(code) && !failsOnBase ? [MERGE_RESULT] : []),
    ],
    hasConflict: heads.some(({ conflicts }) => conflicts !== null),
    stale: staleOf(records, sources),
    costUsd: costCapUsd === null ? 0 : await costOfItem(db, item.id),
    costCapUsd,
    askedAfter: item.askedAfter,
  };
}

export function staleOf(records: ItemRecords, { policy, changedPaths }: Sources): Stale {
  const key = candidateKey(records.candidate);
  if (!policy) return { candidateKey: key, proofs: [], checks: [] };
  const facts = factsOf(records, policy, changedPaths);
  const proofs = facts.criteria.filter(({ id, proof }) => {
    const recorded = facts.artifacts.filter((artifact) => artifact.for === id && artifact.kind === proof);
    return recorded.length > 0 && !recorded.some(({ current }) => current);
  });
  const defined = definedResults(policy, facts);
  const checks = STAGE_ROWS.flatMap((stage) => stage.needed(policy, facts))
    .filter((name) => !newest(facts, name, ['runner']))
    .map((name) => `${name} ${defined.get(name)?.definition}`);
  const edited = facts.edition === undefined ? '' : ` ${facts.edition}`;
  return { candidateKey: key, proofs: proofs.map(({ id }) => id + edited), checks };
}

/** The failing `warn` rows whose cause is a fail that CI or a runner recorded at the current heads, and that the base does not have. */
function fixableChecks(policy: Policy, facts: Facts, { acceptances }: ItemRecords): string[] {
  const isFixable = (name: string, recorders: string[]): boolean => {
    const { result, recorder, code = '', failsOnBase } = newest(facts, name, recorders) ?? {};
    return result === 'fail' && !failsOnBase && (recorder === 'ci' || FIXABLE_CODES.includes(code));
  };
  // A set visits what is added to it on the way, so this follows `validator` requirements to any depth.
  const restsOnFail = (first: string): boolean => {
    const ids = new Set([first]);
    for (const id of ids) {
      const { run, require = [] } = policy.validators.find((validator) => validator.id === id) ?? {};
      if (run && isFixable(run.emit, run.where === 'host' ? ['runner'] : ['ci'])) return true;
      if (require.some((one) => one.type === 'emitted' && isFixable(one.name, ['runner', 'ci']))) return true;
      for (const one of require) if (one.type === 'validator') ids.add(one.id);
    }
    return false;
  };
  const failing = evaluate(policy, facts, acceptances).rows.filter(
    ({ state, level, failsOnBase }) => state === 'fail' && level === 'warn' && !failsOnBase,
  );
  return failing
    .filter((row) => (stageOf(row, undefined) ? isFixable(row.id, ['runner']) : restsOnFail(row.id)))
    .map(({ id }) => id);
}

function newest({ results }: Facts, name: string, recorders: string[]): ResultFact | undefined {
  return results.findLast(
    (result) => result.name === name && result.current && recorders.includes(result.recorder),
  );
}

function pastClaim(claim: ClaimRow): PastClaim {
  const { ordinal, status, code, unrecordedProofsKey } = claim;
  return {
    ...claimRequestOf(claim),
    ordinal,
    status,
    code,
    unrecordedProofsKey,
    reachedHost: claim.host !== null,
    commandSucceeded: claim.pushesClosedAt !== null,
    costBefore: claim.costBefore ?? 0,
  };
}
