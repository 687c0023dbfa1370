import { acceptanceOf, type Acceptance } from '../../../shared/evidence/acceptance.ts';
import { CODE_REVIEW, REVIEW_BRIEF } from './review-brief.ts';
import { hostChecksToRun } from '../../../shared/policy/evaluate.ts';
import type { HostCheck } from '../../../shared/policy/policy.ts';
import { repositoryOf } from '../../../shared/qualified-name.ts';
import type { Criterion } from '../../../shared/schemas/evidence.ts';
import type { JudgeOutline } from '../../../shared/temporal/contracts.ts';
import { readAutomations } from '../../store/automations.ts';
import { claimRequestOf, repositoriesOfClaim, type StoredJudge } from '../../store/claims.ts';
import { criteriaOf } from '../../store/items.ts';
import { keptPasses, type JudgeFailure, type KeptPass } from '../../store/judgements.ts';
import { sha256 } from '../../store/values.ts';
import { definitionHash } from '../host-checks.ts';
import type { Planner, Planning } from '../stage.ts';
import { criterionFingerprint } from './rows.ts';
import { readTestFiles } from './test-files.ts';

/** A judge's result is recorded by `concludeJudge`, and not by the runner. */
export const planner: Planner = {
  plan: async (planning) => ({ judges: await planJudges(planning) }),
  outline: ({ judges = [] }) => ({ judges: judges.map(outlineOf) }),
  results: () => ({}),
};

/**
 * Decides which criteria each judge is asked about, and which are already settled by an earlier pass or an
 * acceptance.
 */
async function planJudges(planning: Planning): Promise<StoredJudge[]> {
  const { services, claim, records, policy, facts } = planning;
  const checks = planning.isAskedFor('judge') ? hostChecksToRun(policy, facts) : [];
  // The item's own judges look at the primary if the build pushed there, and otherwise at the first that it pushed to.
  const repositories = await repositoriesOfClaim(services.db, claim.id);
  const repository = repositories.find(({ name }) => name in records.candidate)?.name;
  const judges = await Promise.all(
    checks.flatMap(({ run }) =>
      run.judge ? planJudge(planning, run, repositoryOf(run.emit) ?? repository) : [],
    ),
  );
  const reviews =
    repository &&
    claim.runsAgent === 1 &&
    records.item.automations === 1 &&
    (await readAutomations(services.db, records.item.factory)).switches['code-review'];
  if (!reviews) return judges;
  const review = {
    name: CODE_REVIEW,
    subjects: 'review',
    brief: REVIEW_BRIEF,
    briefReplaced: false,
  } as const;
  return [...judges, { ...review, repository, criteria: [], definition: '', order: [], carried: [] }];
}

function outlineOf({ name, subjects, criteria, failure }: StoredJudge): JudgeOutline {
  return { name, asks: subjects === 'criteria' || failure ? criteria.length : 'whole change' };
}

export function basisOf({ text, proof }: Criterion, brief: string): string {
  return sha256(JSON.stringify([text, proof, brief]));
}

async function planJudge(
  planning: Planning,
  run: Extract<HostCheck['run'], { judge: object }>,
  repository = planning.records.item.repository,
): Promise<StoredJudge> {
  const { records, policy } = planning;
  const { subjects } = run.judge;
  const brief = policy.briefs.get(run.emit);
  const all = criteriaOf(records.item);
  const judge: StoredJudge = {
    name: run.emit,
    subjects,
    brief: brief?.text ?? '',
    briefReplaced: brief?.replaced ?? false,
    repository,
    criteria: [],
    definition: definitionHash(run, policy, { criteria: all }),
    order: [],
    carried: [],
  };
  const fail = (failure: JudgeFailure): StoredJudge => ({ ...judge, failure });
  const commit = records.candidate[repository]?.commit;
  if (!commit)
    return fail({
      code: 'branch_missing',
      reason: 'The build pushed no commit, so there was nothing to judge.',
    });
  if (!brief) {
    const reason = `The governing commit has no brief at ${run.judge.brief}. Commit a text file of at most 256 KiB there.`;
    return fail({ code: 'brief_missing', reason });
  }
  if (subjects === 'none') return judge;
  if (all.length === 0) {
    return fail({
      code: 'no_criteria',
      reason: 'The item has no criteria to judge. Add them with `outerlayer emit criteria`.',
    });
  }

  // A rerun means that a person doubts the earlier answers, so none is reused.
  const carried = claimRequestOf(planning.claim).only
    ? []
    : await carriedPasses(planning, judge, commit, all);
  const settled = new Set(
    [...carried, ...all.filter((criterion) => isAccepted(criterion, records.acceptances))].map(
      ({ id }) => id,
    ),
  );
  return {
    ...judge,
    criteria: all.filter(({ id }) => !settled.has(id)),
    order: all.map(({ id }) => id),
    carried,
  };
}

function isAccepted(criterion: Criterion, acceptances: Acceptance[]): boolean {
  const failure = { row: '', name: criterion.id, fingerprint: criterionFingerprint(criterion) };
  return acceptanceOf(failure, acceptances) !== undefined;
}

async function carriedPasses(
  { services, records: { item } }: Planning,
  judge: StoredJudge,
  commit: string,
  all: Criterion[],
): Promise<KeptPass[]> {
  const bases = new Map(all.map((criterion) => [criterion.id, basisOf(criterion, judge.brief)]));
  const passes = (await keptPasses(services.db, item.id, judge.name)).filter(
    ({ id, basis }) => bases.get(id) === basis,
  );
  if (passes.length === 0) return [];
  const files = await readTestFiles(services, item.factory, judge.repository, commit);
  return passes.filter(({ tests }) =>
    Object.entries(tests).every(([path, object]) => files.get(path) === object),
  );
}
