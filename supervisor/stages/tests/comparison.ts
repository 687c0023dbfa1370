import { commitsIn } from '../../../shared/claims/candidate.ts';
import { HAS_MUTANTS } from '../../../shared/evidence/mutants.ts';
import { TESTS_FAILED } from '../../../shared/evidence/test-rows.ts';
import { isTestFile } from '../../../shared/judge/test-files.ts';
import { commandOf, type TestSuite } from '../../../shared/policy/tests-file.ts';
import type { Candidate, PlannedTests } from '../../../shared/schemas/claims.ts';
import type { CheckItem } from '../../../shared/schemas/evidence.ts';
import type { RunnerResult, TestResults } from '../../../shared/schemas/runner-results.ts';
import { TEST_RUNS, type TestRun, type TestRunName } from '../../../shared/stages.ts';
import type { JobContext } from '../../claim/context.ts';
import type { PreparedSandboxes } from '../../environment/snapshots/prepared-sandboxes.ts';
import { languageOf } from '../../syntax/search.ts';
import { baseOf } from '../checks/base.ts';
import { CheckSandboxes } from '../checks/sandboxes.ts';
import { shareResult } from '../checks/shared-result.ts';
import { divideChange, undividedChange } from './change.ts';
import type { ChangedFile } from './changed-files.ts';
import { Definitions } from './definitions.ts';
import { findIdleTests } from './idle-tests.ts';
import { joinAll, joinAny } from './join-rows.ts';
import { findPassedFiles } from './passed-files.ts';
import { idleRow, keptRow, newRow, passRow, type Runs } from './rows.ts';
import { TestRuns, type Sides } from './runs.ts';
import { withNamesOf } from './same-tests.ts';
import { filesOf } from './selection.ts';
import type { SuiteRun } from './suite-run.ts';
import { weakenings } from './weakened.ts';

/** A change that a test needs, with what its mutants are made from and tried on. */
export interface ProvenChange {
  repository: string | undefined;
  candidate: Candidate;
  sources: ChangedFile[];
  /** The text of the source files that it deletes. */
  removed: string[];
  /** Those that have such a test, each with its run at the head, its changed test files and those tests' names. */
  suites: { suite: TestSuite; head: SuiteRun; files: string[]; proofs: string[] }[];
}

/** Compares the tests of a change in one repository with those of its base. Each run is in a new sandbox. */
export class TestComparison {
  readonly #claim: JobContext;
  readonly #tests: PlannedTests;
  readonly #sides: Sides;
  readonly #runs: TestRuns;

  private constructor(claim: JobContext, sandboxes: PreparedSandboxes, tests: PlannedTests, sides: Sides) {
    this.#claim = claim;
    this.#tests = tests;
    this.#sides = sides;
    this.#runs = new TestRuns(claim, new CheckSandboxes(claim, sandboxes, 'tests'), tests, sides);
  }

  static async open(
    claim: JobContext,
    sandboxes: PreparedSandboxes,
    tests: PlannedTests,
    candidate: Candidate,
  ): Promise<TestComparison> {
    const { mirror, repository } = claim.source(tests.repository);
    const base = await baseOf(claim, candidate);
    const [fork, { commit }] = [commitsIn(base, repository).commit, commitsIn(candidate, repository)];
    const change = tests.passOnly
      ? undividedChange(fork, commit)
      : await divideChange(mirror, fork, commit, tests);
    const { testSources } = change;
    const definitions = { base: new Definitions(testSources.base), head: new Definitions(testSources.head) };
    return new TestComparison(claim, sandboxes, tests, { candidate, base, change, definitions });
  }

  /**
   * Does a run unless it is needless, and says whether it needs a second attempt. Call it in the order of `TEST_RUNS`. The
   * head's run starts the others beside it.
   */
  async run({ name, attempt }: TestRun, onStart: () => void = () => {}): Promise<{ runAgain: boolean }> {
    const runs = this.#runs;
    if (!this.#neededRuns().includes(name)) return { runAgain: false };
    if (name === 'head' && attempt === 1) await runs.startEarly(this.#neededRuns());
    await (attempt === 1 ? runs.first(name, onStart) : runs.second(name, onStart));
    const runAgain = runs.needsSecond(name);
    if (!runAgain && (name === 'head' || name === 'base')) await runs.keep(name);
    return { runAgain };
  }

  /** The rows, once every run is done. */
  async results(): Promise<TestResults> {
    const { job } = this.#claim;
    const { repository, passOnly } = this.#tests;
    const { suites } = this.#runs;
    const passRows = this.#passRows();
    const rows = { 'tests:pass': joinAll(suites, passRows), ...(!passOnly && this.#comparedRows()) };
    for (const row of Object.values(rows)) {
      // Where tests are named, each has its own message.
      const isBare = row.result === 'fail' && row.code !== TESTS_FAILED && row.code !== 'no_new_test';
      if (isBare && row.log) row.output = job.logs.excerpt(row.log);
      if (row.reason) row.reason = job.redactor.text(row.reason);
    }
    const place = { repository, candidate: this.#sides.candidate };
    for (const [at, row] of passRows.entries())
      shareResult(job, { ...place, command: commandOf(suites.slice(at, at + 1)) }, row);
    shareResult(job, { ...place, command: this.#tests.command }, rows['tests:pass']);
    const { mirror } = this.#claim.source(repository);
    const { tests } = this.#allOf('head');
    // No judge cites a merge's tests.
    return {
      rows,
      passedFiles: passOnly ? [] : await findPassedFiles(mirror, this.#sides.change.commits.head, tests),
    };
  }

  /** Once every run is done. Undefined unless `tests:new` passes, for source in a language that has mutants. */
  provenChange(): ProvenChange | undefined {
    const { candidate, change } = this.#sides;
    const tests = change.testSources.head.filter((one) => one.tests.length + one.definitions.length > 0);
    const paths = tests.map(({ path }) => path).filter((path) => isTestFile(path, []));
    const suites = this.#newRows([]).flatMap(({ result, code, items = [] }, at) => {
      const suite = this.#runs.suites[at];
      return suite && result === 'pass' && code === undefined
        ? {
            suite,
            head: this.#runOf('head', at),
            files: filesOf(suite, paths),
            proofs: items.map(({ id }) => id),
          }
        : [];
    });
    const all = change.sources.filter(({ path, after }) => languageOf(path) && after.source?.text);
    // A test is no match for the faults of another language, or of another suite's folder.
    const family = (path: string): string | undefined => languageOf(path)?.replace('TypeScript', 'Tsx');
    const alike = all.filter(
      ({ path }) => tests.length === 0 || tests.some((one) => family(one.path) === family(path)),
    );
    const near = alike.filter(({ path }) => suites.some(({ suite }) => filesOf(suite, [path]).length > 0));
    const sources = [near, alike, all].find((some) => some.length > 0);
    const removed = change.sources.flatMap(({ before, after }) =>
      after.source?.text ? [] : (before.source?.text ?? []),
    );
    return sources && suites.length > 0
      ? { repository: this.#tests.repository, candidate, sources, removed, suites }
      : undefined;
  }

  /** A merge needs the base only to tell whose failure it has. */
  #neededRuns(): readonly TestRunName[] {
    if (!this.#tests.passOnly)
      return this.#sides.change.sources.length > 0 ? TEST_RUNS : TEST_RUNS.slice(0, 3);
    const hasFailed = this.#runs.get('head')?.some((head) => passRow({ head }).result === 'fail');
    return hasFailed ? ['head', 'base'] : ['head'];
  }

  #passRows(): RunnerResult[] {
    return this.#runs.suites.map((_, at) =>
      passRow({ head: this.#runOf('head', at), base: this.#runs.get('base')?.[at] }),
    );
  }

  #comparedRows(): TestResults['rows'] {
    const { definitions, change } = this.#sides;
    const { suites } = this.#runs;
    const all = { head: this.#allOf('head'), base: this.#allOf('base') };
    const mixed = suites.map((_, at) => this.#runsOf('base tests on head', at));
    const known = mixed.flatMap((runs) => runs['base tests on head'].tests);
    const idle = findIdleTests(all.base.tests, all.head.tests, definitions, change.testSources, known);
    const weakeningOf = weakenings(change.testSources);
    const kept = mixed.map((runs) => keptRow(runs, definitions, weakeningOf));
    const added =
      change.sources.length > 0
        ? joinAny(
            suites,
            this.#newRows(idle),
            change.sources.map(({ path }) => path),
          )
        : idleRow(all, idle);
    return {
      'tests:kept': change.problem
        ? { result: 'fail', code: 'too_large', reason: change.problem }
        : joinAll(suites, kept),
      'tests:new': this.provenChange() ? { ...added, code: HAS_MUTANTS } : added,
    };
  }

  /** One for each suite, or none for a change with no source. */
  #newRows(idle: CheckItem[]): RunnerResult[] {
    const { change, definitions } = this.#sides;
    return (change.sources.length > 0 ? this.#runs.suites : []).map((_, at) =>
      newRow(this.#runsOf('head tests on base', at), definitions, at === 0 ? idle : []),
    );
  }

  /** The mixed run has the names of the run whose tests it has. */
  #runsOf<Name extends TestRunName>(mixed: Name, suite: number): Pick<Runs, 'head' | 'base' | Name> {
    const [head, base] = [this.#runOf('head', suite), this.#runOf('base', suite)];
    const run = withNamesOf(mixed === 'base tests on head' ? base : head, this.#runOf(mixed, suite));
    return { head, base, [mixed]: run } as Runs;
  }

  /** The tests of every suite, as one run. */
  #allOf(name: 'head' | 'base'): Runs['head'] {
    const runs = this.#runs.suites.map((_, at) => this.#runOf(name, at));
    const problem = runs.find((run) => run.problem)?.problem;
    return { tests: runs.flatMap(({ tests }) => tests), problem, log: this.#runOf(name, 0).log };
  }

  #runOf(name: TestRunName, suite: number): Runs['head'] {
    const run = this.#runs.get(name)?.[suite];
    if (!run) throw new Error(`The tests have not been run for "${name}".`);
    return run;
  }
}
