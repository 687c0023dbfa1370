import { commitsIn } from '../../../shared/claims/candidate.ts';
import { TESTS_FAILED } from '../../../shared/evidence/test-rows.ts';
import { commandOf } from '../../../shared/policy/tests-file.ts';
import type { Candidate, PlannedTests } from '../../../shared/schemas/claims.ts';
import type { RunnerResult, TestResults } from '../../../shared/schemas/runner-results.ts';
import { TEST_RUNS, type TestRun, type TestRunName } from '../../../shared/stages.ts';
import type { JobContext } from '../../claim/context.ts';
import type { PreparedSandboxes } from '../../environment/snapshots/prepared-sandboxes.ts';
import { baseOf } from '../checks/base.ts';
import { CheckSandboxes } from '../checks/sandboxes.ts';
import { shareResult } from '../checks/shared-result.ts';
import { divideChange, undividedChange } from './change.ts';
import { Definitions } from './definitions.ts';
import { findIdleTests } from './idle-tests.ts';
import { joinAll, joinAny } from './join-rows.ts';
import { findPassedFiles } from './passed-files.ts';
import { idleRow, keptRow, newRow, passRow, type Runs } from './rows.ts';
import { TestRuns, type Sides } from './runs.ts';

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

  /** A merge needs the base only to tell whose failure it has. */
  #neededRuns(): readonly TestRunName[] {
    if (!this.#tests.passOnly) return this.#sides.change.touchesSource ? TEST_RUNS : TEST_RUNS.slice(0, 3);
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
    const idle = findIdleTests(all.base.tests, all.head.tests, definitions, change.testSources);
    const runsOf = <Name extends TestRunName>(mixed: Name, at: number): Pick<Runs, 'head' | 'base' | Name> =>
      Object.fromEntries(
        (['head', 'base', mixed] as const).map((name) => [name, this.#runOf(name, at)]),
      ) as Runs;
    const kept = suites.map((_, at) => keptRow(runsOf('base tests on head', at), definitions));
    return {
      'tests:kept': change.problem
        ? { result: 'fail', code: 'too_large', reason: change.problem }
        : joinAll(suites, kept),
      'tests:new': change.touchesSource
        ? joinAny(
            suites,
            suites.map((_, at) =>
              newRow(runsOf('head tests on base', at), definitions, at === 0 ? idle : []),
            ),
          )
        : idleRow(all, idle),
    };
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
