import type { Policy, Run } from '../../shared/policy/policy.ts';
import { hasEnded } from '../../shared/claims/status.ts';
import type { Facts } from '../../shared/schemas/facts.ts';
import type { Report } from '../store/evidence.ts';
import { byRepository, subjectOf } from '../store/heads.ts';
import { criteriaOf } from '../store/items.ts';
import type { ClaimRow, HeadRow, ResultRow } from '../store/tables.ts';
import { sha256 } from '../store/values.ts';
import { proposedHeads, type Snapshot } from './snapshot.ts';

export function factsOf(snapshot: Snapshot, policy: Policy, changedPaths: string[] | null): Facts {
  const { item, claims, heads, results, artifacts, repositories } = snapshot;
  const isCurrent = currencyOf(heads, policy);
  return {
    changedPaths,
    repositories: proposedHeads(snapshot).map(({ repository }) => repository),
    linkedRepositories: repositories.map(({ name }) => name),
    issue: null,
    claim: claimFact(claims),
    commands: null,
    editsRecorded: false,
    results: results.map((row) => {
      return {
        ...(JSON.parse(row.report) as Report),
        name: row.name,
        recorder: row.recorder,
        current: isCurrent(row),
      };
    }),
    artifacts: artifacts.map(({ kind, criterion, recorder, commitId }) => {
      return { kind, for: criterion ?? undefined, recorder, current: isAtHeads(commitId, heads) };
    }),
    criteria: criteriaOf(item),
  };
}

/** Covers what decides a check's result. Rewording its row leaves the result current. */
export function definitionHash({ where, command, judge }: Run): string {
  return sha256(JSON.stringify({ where, command, judge }));
}

/** What was recorded before the first push belongs to no commit, and is current until that push. */
export function isAtHeads(commit: string | null, heads: HeadRow[]): boolean {
  return commit ? heads.some(({ head }) => head === commit) : heads.length === 0;
}

function currencyOf(heads: HeadRow[], { validators }: Policy): (result: ResultRow) => boolean {
  const allHeads = subjectOf(byRepository(heads));
  const definitions = new Map(
    validators.flatMap(({ run }) => (run ? [[run.emit, definitionHash(run)]] : [])),
  );
  return ({ name, recorder, subject, definition }) =>
    recorder === 'runner'
      ? subject === allHeads && definition === definitions.get(name)
      : isAtHeads(subject, heads);
}

/** A request that was cancelled before any runner took it does not count as a claim. */
function claimFact(claims: ClaimRow[]): Facts['claim'] {
  if (!claims.every(hasEnded)) return 'live';
  return claims.some(({ status, host }) => status !== 'cancelled' || host !== null) ? 'ended' : 'never';
}
