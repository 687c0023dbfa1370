import { countAccepted, withAcceptances } from '../../shared/evidence/acceptance.ts';
import {
  BUILD_OUTCOME,
  buildOutcomeRows,
  SET_UP_FAILED,
  UNCHANGED_ROW,
} from '../../shared/evidence/build-outcome.ts';
import { earlierResult } from './earlier-result.ts';
import { nextStep } from './next-step.ts';
import { verdictOf } from '../../shared/policy/evaluate.ts';
import { standingFail } from '../../shared/policy/results.ts';
import type { ChangedPart, Evidence, Row } from '../../shared/schemas/evidence.ts';
import type { Facts } from '../../shared/schemas/facts.ts';
import type { GoverningPolicy } from '../forges/governing-policy.ts';
import { itemUrl } from '../items/url.ts';
import type { Services } from '../services.ts';
import { evaluate, stageOf } from '../stages/rows.ts';
import { causeText } from '../store/causes.ts';
import { saveVerdict } from '../store/items.ts';
import { whyNotAutoMerged } from './auto-merge.ts';
import { buildFactsOf } from './build-facts.ts';
import { requestRows } from './open-requests.ts';
import { checksChangedRows, readCheckChanges } from './checks-changed.ts';
import { factsOf } from './facts.ts';
import { readItemRecords, type ItemRecords } from './item-records.ts';
import { mergeResultRows } from './merge-result.ts';
import { uncheckedRepositories, withRepositoryRules } from './repository-rules.ts';
import { mergeTargetOf, readChangedPaths, readPolicy } from './sources.ts';
import { ifReadable } from '../repositories/unreadable.ts';

export interface Assessment {
  records: ItemRecords;
  sources: Sources;
  evidence: Evidence;
  url?: string | undefined;
}

/** The inputs of an evaluation that come from git. Each is null while its repository cannot be read. */
export interface Sources {
  policy: GoverningPolicy | null;
  changedPaths: string[] | null;
  checkChanges: ChangedPart[] | null;
}

/** Evaluates the item at its stored heads, and stores the verdict for the list of items. */
export async function assess(services: Services, id: string): Promise<Assessment> {
  const records = await readItemRecords(services.db, id);
  const sources = await readSources(services, records);
  const evidence = evidenceOf(records, sources);
  const { item } = records;
  const isStored =
    evidence.verdict === item.verdict &&
    countAccepted(evidence.rows) === (item.accepted ?? 0) &&
    causeText(evidence) === item.cause;
  if (!isStored) await saveVerdict(services.db, item, evidence);
  return { records, sources, evidence, url: itemUrl(services, item) };
}

export async function readSources(services: Services, records: ItemRecords): Promise<Sources> {
  const [governing, changedPaths] = await Promise.all([
    ifReadable(services, readPolicy(services, { ...records.item, target: mergeTargetOf(records) })),
    ifReadable(services, readChangedPaths(services, records)),
  ]);
  const policy =
    governing && changedPaths
      ? await ifReadable(services, withRepositoryRules(services, records, governing))
      : governing;
  const facts = policy && changedPaths && factsOf(records, policy, changedPaths);
  const checkChanges =
    facts && (await ifReadable(services, readCheckChanges(services, records, policy, facts)));
  return { policy, changedPaths, checkChanges };
}

/** The item's rows and verdict. Every output starts from this. */
export function evidenceOf(records: ItemRecords, { policy, changedPaths, checkChanges }: Sources): Evidence {
  if (records.item.unchanged && records.heads.length === 0) return { verdict: 'pass', rows: [UNCHANGED_ROW] };
  const build = buildFactsOf(records, changedPaths);
  const facts = policy && factsOf(records, policy, changedPaths);
  const checks =
    policy && facts ? evaluate(policy, facts, records.acceptances).rows : [unreadableRow(build.claim)];
  const builtIn = [
    ...(policy ? checksChangedRows(records, checkChanges) : []),
    ...buildOutcomeRows(build),
  ].map((row) => withAcceptances(row, records.acceptances));
  // No check could run, so their rows would only hide the cause.
  const hasSetUpFailed = builtIn.some(({ id, code }) => id === BUILD_OUTCOME && code === SET_UP_FAILED);
  const shown = checks.filter(({ id }) => !hasSetUpFailed || id === 'policy:error');
  const all = [...shown, ...builtIn, ...mergeResultRows(records), ...requestRows(records)];
  const rows = all.map((row): Row => {
    if (row.state === 'pass') return row;
    const validator = policy?.validators.find(({ id }) => id === row.id);
    const earlier = facts && earlierResult(row, validator, facts);
    if (earlier) row = { ...row, earlier };
    if (row.state !== 'fail') return row;
    const isPersonsFail = Boolean(facts && validator?.run && standingFail(validator.run.emit, facts));
    const stage = isPersonsFail ? undefined : stageOf(row, validator)?.name;
    return {
      ...row,
      next: nextStep(row, validator, records, isPersonsFail),
      ...(stage && { stage }),
    };
  });
  const unchecked = policy && uncheckedRepositories(records.item.repository, policy, checks);
  // The agent is not done, so what fails so far is no verdict on its work.
  const verdict = build.question === undefined ? verdictOf(rows) : 'waiting';
  const evidence = { verdict, rows, ...(unchecked && { unchecked }) };
  const mayMerge =
    verdict === 'pass' &&
    records.item.autoMerge !== null &&
    records.pulls.some(({ state }) => state === 'open');
  const notAutoMerged = mayMerge && policy && facts && whyNotAutoMerged(records, evidence, policy, facts);
  return notAutoMerged ? { ...evidence, notAutoMerged } : evidence;
}

function unreadableRow(claim: Facts['claim']): Row {
  return {
    id: 'policy:error',
    state: claim === 'live' ? 'waiting' : 'fail',
    level: 'warn',
    text: 'The validators can be read',
    code: 'unreadable',
    reason: 'The repository that holds them does not answer or is not linked, so the checks are unknown.',
  };
}
