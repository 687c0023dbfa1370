import { posix } from 'node:path';
import { MAX_DOCUMENT_BYTES } from '../../shared/documents/decode-text.ts';
import { TEST_ROW_IDS, TEST_ROWS } from '../../shared/evidence/test-rows.ts';
import type { FileProblem, Policy, Requirement, Tests, Validator } from '../../shared/policy/policy.ts';
import { qualified, repositoryOf, unqualified } from '../../shared/qualified-name.ts';
import type { OutlinedCheck, PolicyOutline } from '../../shared/schemas/policy-outline.ts';
import type { TestRowId } from '../../shared/schemas/runner-results.ts';
import type { GoverningPolicy } from '../forges/governing-policy.ts';
import { ifReadable } from '../repositories/unreadable.ts';
import type { Services } from '../services.ts';
import { suitesOf } from '../stages/tests/rows.ts';
import { repositoriesOfClaim } from '../store/claims.ts';
import { findGoverning } from '../store/governing.ts';
import { findRepository } from '../store/repositories.ts';
import type { ClaimRow, ItemRow } from '../store/tables.ts';
import { applicableRules, withRulesOf } from './repository-rules.ts';
import { governingCommit, policyAt, type Governed } from './sources.ts';

/** The checks that govern an item, or one claim of it. */
export async function outlinePolicy(
  services: Services,
  item: Governed & Partial<Pick<ItemRow, 'refactor'>>,
  claim?: ClaimRow,
): Promise<PolicyOutline> {
  const { repository, commit } = await governingCommit(services.db, item, claim);
  const [policy, others] = await Promise.all([
    policyAt(services, { repository, commit }),
    claim ? rulesOfClaim(services, item, claim, repository.name) : [],
  ]);
  const paths = policy.validators.flatMap(({ run, level }) =>
    run?.judge && level !== 'off' ? posix.normalize(run.judge.brief) : [],
  );
  const briefs =
    paths.length === 0
      ? undefined
      : await (await services.mirrors.of(repository)).readFiles(commit, paths, MAX_DOCUMENT_BYTES);
  const whole = others.reduce((sum, { name, rules }) => withRulesOf(item, name, rules, sum), policy);
  const checks = outlineChecks(whole, (brief) => briefs?.has(posix.normalize(brief)) ?? false).filter(
    ({ id }) => item.refactor !== 1 || !['tests:new', 'tests:mutants'].includes(unqualified(id)),
  );
  const otherChecks = checks.filter(({ id }) => repositoryOf(id) !== undefined);
  return {
    repository: repository.name,
    branch: repository.defaultBranch,
    commit,
    checks: checks.filter((check) => !otherChecks.includes(check)),
    ...(otherChecks.length > 0 && { otherChecks }),
    judgeIsOff: policy.validators.some(
      ({ level, run }) => level === 'off' && run?.judge?.subjects === 'criteria',
    ),
    errors: policy.errors.map(inOneLine),
    warnings: policy.warnings.map(inOneLine),
  };
}

/** The rules of the claim's repositories besides the governing one. One that cannot be read is left out. */
async function rulesOfClaim(
  services: Services,
  { factory }: Governed,
  claim: ClaimRow,
  governing: string,
): Promise<{ name: string; rules: GoverningPolicy }[]> {
  const others = (await repositoriesOfClaim(services.db, claim.id)).filter(
    ({ name, primary }) => !primary || name !== governing,
  );
  const isGoverned = others.length > 0 && (await findGoverning(services.db, factory)) !== undefined;
  const read = others.map(async ({ name, base: commit }) => {
    const repository = await findRepository(services.db, factory, name);
    const rules = repository && (await ifReadable(services, policyAt(services, { repository, commit })));
    return rules ? [{ name, rules: applicableRules(rules, isGoverned) }] : [];
  });
  return (await Promise.all(read)).flat();
}

function outlineChecks(policy: Policy, hasBrief: (path: string) => boolean): OutlinedCheck[] {
  const validators = policy.validators.filter(({ level }) => level !== 'off');
  return [
    ...validators.map((validator) => {
      const { id, row, when, run } = validator;
      return {
        id,
        row,
        conditional: Object.values(when).some((condition) => condition !== undefined),
        asks: asks(validator),
        command: run?.command,
        judge: run?.judge && { ...run.judge, briefFound: hasBrief(run.judge.brief) },
      };
    }),
    ...suitesOf(policy).flatMap(outlineTests),
  ];
}

function outlineTests(tests: Tests): OutlinedCheck[] {
  const asked: Record<TestRowId, string> = {
    'tests:pass': `\`${tests.command}\` passes in a clean sandbox, and reports its tests`,
    'tests:kept':
      'each test that passes on the base also passes on the new code, as the base wrote it, and still runs',
    'tests:new': 'where source changes, a new or altered test passes with the change and not without it',
    'tests:mutants':
      "the change's tests fail for a small fault in its changed lines, so they must assert the results",
  };
  return TEST_ROW_IDS.filter((id) => tests.levels[id] !== 'off').map((id) => ({
    id: qualified(tests.repository, id),
    row: TEST_ROWS[id],
    conditional: false,
    asks: asked[id],
  }));
}

function inOneLine({ file, line, message }: FileProblem): string {
  return `${file}:${line}: ${message}`;
}

function asks({ run, require }: Validator): string {
  if (!run) return require.map(requirementInWords).join(', or ');
  if (run.where === 'ci') return `CI reports ${run.emit}`;
  if (!run.judge) return `\`${run.command}\` passes in a clean sandbox`;
  const subject = run.judge.subjects === 'criteria' ? 'each criterion' : 'the whole change';
  return `a judge rules on ${subject}, following ${run.judge.brief}`;
}

function requirementInWords(requirement: Requirement): string {
  switch (requirement.type) {
    case 'session.ran':
      return `the agent runs \`${requirement.command}\` and it ${requirement.status === 'ok' ? 'passes' : 'fails'}`;
    case 'validator':
      return `the check ${requirement.id} passes`;
    case 'artifact':
      return `a ${requirement.kind} is recorded for ${requirement.for}`;
    case 'emitted':
      return `a pass is recorded for ${requirement.name}`;
  }
}
