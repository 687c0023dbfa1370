import { candidateKey, candidateOf, checksOutHeads } from '../../shared/claims/candidate.ts';
import { hasEnded } from '../../shared/claims/status.ts';
import { qualified, repositoryOf } from '../../shared/qualified-name.ts';
import type { Facts, ResultFact } from '../../shared/schemas/facts.ts';
import { whyIncomplete } from '../../shared/sessions/recorded.ts';
import type { GoverningPolicy } from '../forges/governing-policy.ts';
import { definedResults } from '../stages/rows.ts';
import type { Report } from '../store/evidence.ts';
import { criteriaOf, issueOf } from '../store/items.ts';
import { sessionView } from '../store/sessions.ts';
import type { ArtifactRow, HeadRow } from '../store/tables.ts';
import { proposedHeads, type ItemRecords } from './item-records.ts';

export function factsOf(records: ItemRecords, policy: GoverningPolicy, changedPaths: string[] | null): Facts {
  const { item, heads, artifacts, commands, repositories } = records;
  const issue = issueOf(item);
  return {
    changedPaths,
    repositories: proposedHeads(records).map(({ repository }) => repository),
    linkedRepositories: repositories.map(({ name }) => name),
    issue: issue ? { type: issue.type, labels: issue.labels } : null,
    isRefactoring: item.refactor === 1 || undefined,
    claim: claimFact(records),
    commands,
    editsRecorded: commands !== null,
    sessionsIncomplete: whyIncomplete(records.sessions.map(sessionView)),
    results: resultFacts(records, policy),
    artifacts: artifacts.map((artifact) => ({
      kind: artifact.kind,
      for: artifact.criterion ?? undefined,
      recorder: artifact.recorder,
      current: !artifact.outdated && isAtHeads(artifact.commitId, heads),
      ofCurrentBuild: !artifact.outdated && isOfCurrentBuild(artifact, records),
    })),
    criteria: criteriaOf(item),
    edition: item.edition ?? undefined,
  };
}

/**
 * Whether evidence recorded at `commit` is current. Evidence from before the first push has no commit, and is
 * current until that push.
 */
export function isAtHeads(commit: string | null, heads: HeadRow[]): boolean {
  return commit ? heads.some(({ head }) => head === commit) : heads.length === 0;
}

/** The heads at which a result of this name counts. Another repository's check takes only that one's. */
export function headsFor(name: string, heads: HeadRow[]): HeadRow[] {
  const named = repositoryOf(name);
  return heads.filter(({ repository }) => repository === (named ?? repository));
}

/** A build may commit after it emits an artifact, so the artifact counts for the heads that its claim ends with. */
export function isOfCurrentBuild(
  artifact: ArtifactRow,
  { claims, heads }: Pick<ItemRecords, 'claims' | 'heads'>,
): boolean {
  const claim = claims.find(({ id }) => id === artifact.claim);
  return claim !== undefined && (!hasEnded(claim) || claim.endHeads === candidateKey(candidateOf(heads)));
}

function resultFacts(records: ItemRecords, policy: GoverningPolicy): ResultFact[] {
  const { item, claims, heads, results } = records;
  const criteria = criteriaOf(item);
  const key = candidateKey(records.candidate);
  const defined = definedResults(policy, { criteria, edition: item.edition ?? undefined });
  const failsInCi = new Map<string, string>();
  return results.flatMap(
    ({ name, recorder, subject, definition, report, createdAt }): ResultFact | ResultFact[] => {
      const { passedFiles: _files, candidate = {}, repository, ...recorded } = JSON.parse(report) as Report;
      // An earlier head's result is shown as out of date. That of a merge result says nothing of any head.
      if (subject !== key && !checksOutHeads(candidate)) return [];
      const fact = { ...recorded, name, recorder };
      if (recorder !== 'runner') {
        const recordedIn = heads.find(({ head }) => head === subject)?.repository ?? repository;
        return namesOf(fact, recordedIn, records, policy).flatMap((one) => {
          const current = isAtHeads(subject, headsFor(one, heads));
          if (recorder === 'ci' && current && fact.result === 'fail') failsInCi.set(one, subject);
          // A pass in one repository's CI does not answer for a fail of that name in another's.
          const isOutweighed =
            recorder === 'ci' && fact.result === 'pass' && (failsInCi.get(one) ?? subject) !== subject;
          return isOutweighed ? [] : { ...fact, name: one, current };
        });
      }
      // A result that an older version stored names no claim. An item's claims run one at a time.
      fact.claim ??= claims.find(
        ({ plan, endedAt }) => plan !== null && (endedAt ?? createdAt) >= createdAt,
      )?.id;
      const present = defined.get(name);
      const result = { ...fact, current: subject === key && definition === present?.definition };
      return present?.stage.withFingerprints(result, { policy, criteria, subject }) ?? result;
    },
  );
}

/**
 * The names under which a result from `outerlayer emit` counts. A repository's CI uses the plain name of its own check.
 * Its result then says nothing of a namesake in the item's own repository, where that has a head of its own.
 */
function namesOf(
  fact: Omit<ResultFact, 'current'>,
  recordedIn: string | undefined,
  { item, heads }: ItemRecords,
  { validators }: GoverningPolicy,
): string[] {
  const name = qualified(recordedIn, fact.name);
  const isAskedFor = validators.some(({ run, require }) =>
    run ? run.emit === name : require.some((one) => one.type === 'emitted' && one.name === name),
  );
  if (name === fact.name || !isAskedFor) return [fact.name];
  return heads.some(({ repository }) => repository === item.repository) ? [name] : [name, fact.name];
}

/** A request that was cancelled before any runner took it does not count as a claim. One that awaits an answer goes on. */
export function claimFact({ item, claims }: ItemRecords): Facts['claim'] {
  if (!claims.every(hasEnded) || item.question !== null) return 'live';
  return claims.some(({ status, host }) => status !== 'cancelled' || host !== null) ? 'ended' : 'never';
}
