/** Runs a change's tests on its mutants. Each is a commit that no ref names, in a sandbox of its own. */
import pMap from 'p-map';
import { commitsIn } from '../../../shared/claims/candidate.ts';
import { mutantLines, NONE_CAUGHT, SURVIVED } from '../../../shared/evidence/mutants.ts';
import { NOT_CHECKABLE } from '../../../shared/evidence/test-rows.ts';
import type { RunnerResult } from '../../../shared/schemas/runner-results.ts';
import { mutantsLog } from '../../../shared/stages.ts';
import { counted } from '../../../shared/text.ts';
import type { JobContext } from '../../claim/context.ts';
import type { PreparedSandboxes } from '../../environment/snapshots/prepared-sandboxes.ts';
import { timeLimit, type TimeLimit } from '../../time-limit.ts';
import { CheckSandboxes } from '../checks/sandboxes.ts';
import type { ProvenChange } from '../tests/comparison.ts';
import { entryOf, treeOf, writeCommit } from '../tests/mixed-commit.ts';
import { runSuites, type Scope } from '../tests/run-suites.ts';
import { concurrencyOf } from '../tests/runs.ts';
import { withNamesOf } from '../tests/same-tests.ts';
import { byKey, type SuiteRun } from '../tests/suite-run.ts';
import { chooseMutants, type Mutated } from './choose.ts';

const MIN_STAGE_MS = 60_000;
/** A mutant hangs once its tests have taken this many times as long as without it, and some seconds more. */
const HANG_FACTOR = 4;
const HANG_MARGIN_MS = 5000;

type Fate = 'caught' | 'survived' | 'does not compile or load' | 'out of time';

/** What to run of each suite, and how that goes with no fault. */
interface Baseline {
  scopes: Scope[];
  runs: SuiteRun[];
}

export async function tryMutants(
  claim: JobContext,
  prepared: PreparedSandboxes,
  change: ProvenChange,
): Promise<RunnerResult> {
  const { job } = claim;
  const { repository, candidate, suites } = change;
  const source = claim.source(repository);
  const commits = commitsIn(candidate, source.repository);
  const log = mutantsLog(repository);
  const sandboxes = new CheckSandboxes(claim, prepared, 'mutants');
  const stage = limitOf(Math.max(MIN_STAGE_MS, durationOf(suites.map(({ head }) => head))));
  const run = (commit: string, scopes: Scope[], limit: () => TimeLimit, into: string): Promise<SuiteRun[]> =>
    runSuites(claim, sandboxes, {
      repository,
      suites: suites.map(({ suite }, at) => ({ ...suite, scope: scopes[at] ?? [] })),
      candidate: { ...candidate, [source.repository.name]: { ...commits, commit } },
      log: into,
      limit,
    });

  const mutants = await chooseMutants(source.mirror, change.sources, change.removed);
  if (mutants.length === 0)
    return { result: 'pass', code: NOT_CHECKABLE, reason: 'No changed line takes a mutant.' };
  const { scopes, runs } = await baselineOf(change, (some) => run(commits.commit, some, () => stage, log));

  const fateOf = async (mutant: Mutated, at: number): Promise<Fate> => {
    if (stage.signal.aborted) return 'out of time';
    const entry = { ...(await entryOf(source.mirror, mutant.text())), mode: mutant.mode };
    const tree = await treeOf(source.mirror, commits.commit, new Map([[mutant.path, entry]]));
    let hang: TimeLimit | undefined;
    const limit = (): TimeLimit => {
      hang ??= limitOf(HANG_FACTOR * durationOf(runs) + HANG_MARGIN_MS);
      return { ...hang, signal: AbortSignal.any([hang.signal, stage.signal]) };
    };
    const commit = await writeCommit(source.mirror, tree, commits.commit);
    const ran = await run(commit, scopes, limit, mutantsLog(repository, at + 1));
    const isCutShort = ran.some(({ problem }) => problem?.code === 'time_limit') && !hang?.signal.aborted;
    return isCutShort ? 'out of time' : compare(runs, ran);
  };
  const fates = await pMap(mutants, fateOf, { concurrency: concurrencyOf(claim) });
  // A pass must not rest on a test that failed by chance.
  const [only, ...more] = mutants.filter((_, at) => fates[at] === 'caught');
  if (only && more.length === 0 && (await fateOf(only, mutants.indexOf(only))) === 'survived')
    fates[mutants.indexOf(only)] = 'survived';
  for (const [at, mutant] of mutants.entries()) {
    const lines = [
      `--- Mutant ${at + 1}, ${mutant.path}:${mutant.line}: ${fates[at]}`,
      ...mutantLines(mutant),
    ];
    job.logs.open(log).write(`${lines.join('\n')}\n`);
  }
  return job.redactor.data({ ...rowOf(mutants, fates), log });
}

/** A suite's changed files will do where `select` runs a test of them that needs the change, and ends as well as all do. */
async function baselineOf(
  { suites }: ProvenChange,
  run: (scopes: Scope[]) => Promise<SuiteRun[]>,
): Promise<Baseline> {
  const selected = await run(suites.map(({ suite, files }) => (suite.select === undefined ? [] : files)));
  const chosen = suites.map(({ head, files, proofs }, at): [Scope, SuiteRun] => {
    const part = selected[at];
    const willDo = part?.exit === head.exit && part?.tests.some(({ name }) => proofs.includes(name));
    return part && willDo ? [files, part] : ['all', head];
  });
  return { scopes: chosen.map(([scope]) => scope), runs: chosen.map(([, one]) => one) };
}

function compare(before: SuiteRun[], after: SuiteRun[]): Fate {
  const fates = before.map((plain, at): Fate => {
    const mutated = withNamesOf(plain, after[at] ?? plain);
    if (['time_limit', 'out_of_memory'].includes(mutated.problem?.code ?? '')) return 'caught';
    const results = byKey(mutated.tests);
    const statuses = [...byKey(plain.tests)].flatMap(([key, { status, isFlaky }]) =>
      status === 'passed' && !isFlaky ? [results.get(key)?.status] : [],
    );
    if (statuses.includes('failed')) return 'caught';
    const isAsBefore = !mutated.problem && mutated.exit === plain.exit && !statuses.includes(undefined);
    return isAsBefore ? 'survived' : 'does not compile or load';
  });
  return fates.includes('caught') ? 'caught' : (fates.find((fate) => fate !== 'survived') ?? 'survived');
}

function rowOf(mutants: Mutated[], fates: Fate[]): RunnerResult {
  const items = mutants.flatMap(({ path, line, before, after }, at) =>
    fates[at] === 'survived'
      ? {
          id: `${path}:${line}`,
          result: 'fail' as const,
          reason: SURVIVED,
          mutant: { path, line, before, after },
        }
      : [],
  );
  const caught = fates.filter((fate) => fate === 'caught').length;
  const tried = caught + items.length;
  const isLate = fates.includes('out of time');
  const tally = `The tests caught ${caught} of ${counted(tried, 'mutant')}.`;
  if (tried < 2 || (isLate && caught === 0)) {
    const why = isLate ? 'The time ran out before the rest.' : 'A result needs two that compile and load.';
    return { result: 'pass', code: NOT_CHECKABLE, reason: `${tally} ${why}`, items };
  }
  return {
    ...(caught > 0 ? { result: 'pass' } : { result: 'fail', code: NONE_CAUGHT }),
    reason: tally,
    items,
  };
}

function durationOf(runs: SuiteRun[]): number {
  return runs.reduce((sum, { ms = 0 }) => sum + ms, 0);
}

function limitOf(ms: number): TimeLimit {
  return timeLimit(ms / 60_000, 'tests.timeLimitMinutes');
}
