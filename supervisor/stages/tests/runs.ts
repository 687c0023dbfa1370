import { availableParallelism } from 'node:os';
import pLimit, { type LimitFunction } from 'p-limit';
import { candidateKey, commitsIn } from '../../../shared/claims/candidate.ts';
import { suitesIn, type TestSuite } from '../../../shared/policy/tests-file.ts';
import { qualified } from '../../../shared/qualified-name.ts';
import type { Candidate, PlannedTests } from '../../../shared/schemas/claims.ts';
import { SELECTED_RUN, testLog, type TestRunName } from '../../../shared/stages.ts';
import type { JobContext } from '../../claim/context.ts';
import { KeptRun } from '../checks/base.ts';
import type { CheckSandboxes } from '../checks/sandboxes.ts';
import type { DividedChange } from './change.ts';
import type { ChangedDefinitions } from './match.ts';
import { withOthersAtHead, withOthersOnBase } from './partial-run.ts';
import { withNamesOf } from './same-tests.ts';
import { filesOf } from './selection.ts';
import { runSuites, type Scope } from './run-suites.ts';
import { byKey, failsOutsideTests, failsTest, mergeAttempts, type SuiteRun } from './suite-run.ts';

const MAX_USUAL_CONCURRENCY = 4;

export interface Sides {
  candidate: Candidate;
  /** The candidate without the item's change. */
  base: Candidate;
  change: DividedChange;
  definitions: ChangedDefinitions;
}

/** One entry for each suite. */
type Run = SuiteRun[];
type MixedName = Exclude<TestRunName, 'head' | 'base'>;

const MIXED = {
  'base tests on head': { files: 'base', complete: withOthersAtHead },
  'head tests on base': { files: 'head', complete: withOthersOnBase },
} as const;

/** Does the runs of one comparison: each once, side by side, and with no more tests than can change a row. */
export class TestRuns {
  readonly suites: TestSuite[];
  readonly #claim: JobContext;
  readonly #sandboxes: CheckSandboxes;
  readonly #tests: PlannedTests;
  readonly #sides: Sides;
  readonly #limit: LimitFunction;
  /** By what they run, so that two runs of the same files are one. */
  readonly #started = new Map<string, Promise<Run>>();
  /** By the name that `sameAs` gives. `scopes` say what a second attempt runs. */
  readonly #done = new Map<TestRunName, { run: Run; scopes: Scope[]; isFinal: boolean }>();
  #keptBase: Promise<Run | undefined> | undefined;
  /** Set once the head or the base has no report in any suite, so that no mixed run can change a row. */
  #broken: Run | undefined;

  constructor(claim: JobContext, sandboxes: CheckSandboxes, tests: PlannedTests, sides: Sides) {
    this.suites = suitesIn(tests);
    this.#claim = claim;
    this.#sandboxes = sandboxes;
    this.#tests = tests;
    this.#sides = sides;
    this.#limit = pLimit(concurrencyOf(claim));
  }

  /** Undefined until `first` has done it. */
  get(name: TestRunName): Run | undefined {
    return this.#done.get(this.#sameAs(name))?.run;
  }

  /** Starts these runs, for `first` to await. */
  async startEarly(names: readonly TestRunName[]): Promise<void> {
    const isBaseKept = (await this.#readKeptBase()) !== undefined;
    for (const name of new Set(names.map((one) => this.#sameAs(one)))) {
      if (name === 'base' && isBaseKept) continue;
      const runs = isMixed(name)
        ? [this.#selected(), this.#start(name, this.#scopesOf(MIXED[name].files))]
        : [this.#start(name, this.#whole())];
      for (const run of runs) run.catch(() => {});
    }
  }

  /** The first attempt. Call it in the order of `TEST_RUNS`. */
  async first(wanted: TestRunName, onStart: () => void): Promise<void> {
    const name = this.#sameAs(wanted);
    if (this.#done.has(name)) return;
    const kept = name === 'base' && (await this.#readKeptBase());
    if (kept) {
      this.#claim.job.logs.note(
        `tests: the run of ${this.#sides.change.commits.base} is kept from an earlier claim`,
      );
      const run = kept.map((one) => ({ ...one, log: testLog(name, this.#tests.repository) }));
      return void this.#done.set(name, { run, scopes: [], isFinal: true });
    }
    onStart();
    const scopes = this.#whole();
    const done = isMixed(name) ? await this.#mixed(name) : { run: await this.#start(name, scopes), scopes };
    this.#done.set(name, { ...done, isFinal: false });
  }

  /** The second attempt, of the suites whose failure may be by chance. */
  async second(wanted: TestRunName, onStart: () => void): Promise<void> {
    const name = this.#sameAs(wanted);
    const done = this.#done.get(name);
    if (!done || !this.needsSecond(name)) return;
    onStart();
    const doubts = done.run.map((run, at) => this.#mayBeFlaky(name, run, at));
    const scopes = done.scopes.map((scope, at) => (doubts[at] ? scope : []));
    const again = await this.#limit(() => this.#run(name, scopes));
    const run = done.run.map((first, at) => {
      const second = again[at] ?? first;
      const whole = scopes[at] === 'all' || !isMixed(name) ? second : this.#completed.get(name)?.(second, at);
      return doubts[at] && whole ? mergeAttempts(first, withNamesOf(first, whole)) : first;
    });
    this.#done.set(name, { run, scopes, isFinal: true });
  }

  needsSecond(wanted: TestRunName): boolean {
    const name = this.#sameAs(wanted);
    const done = this.#done.get(name);
    return done?.isFinal === false && done.run.some((run, at) => this.#mayBeFlaky(name, run, at));
  }

  /** Keeps the base's run for other claims, and the head's for when its tree has become the base's. */
  async keep(name: 'head' | 'base'): Promise<void> {
    const run = this.get(name);
    if (!run || run.some(({ problem }) => problem) || (name === 'base' && (await this.#readKeptBase())))
      return;
    const hasFailed = run.some((one) => one.exit !== undefined || failsTest(one));
    // A branch's set-up may have gone without the secrets that the base's gets.
    if (name === 'head' && (hasFailed || Object.keys(this.#claim.settings.setupSecrets).length > 0)) return;
    (await this.#kept(name)).write(run, { hasFailed });
  }

  /** By the name of a mixed run: makes a suite's whole run from that of its changed files. */
  readonly #completed = new Map<TestRunName, (part: SuiteRun, at: number) => SuiteRun | undefined>();

  async #mixed(name: MixedName): Promise<{ run: Run; scopes: Scope[] }> {
    const planned = this.#scopesOf(MIXED[name].files);
    const [parts, selected] = await Promise.all([this.#start(name, planned), this.#selected()]);
    const complete = (part: SuiteRun, at: number): SuiteRun | undefined => {
      const [head, base, own] = [this.get('head')?.[at], this.get('base')?.[at], selected[at]];
      if (!head || !base || !own) return undefined;
      // Both rows fail for such a run, whatever this one shows.
      if (head.problem ?? base.problem) return part;
      return MIXED[name].complete(part, { head, base, selected: own, definitions: this.#sides.definitions });
    };
    this.#completed.set(name, complete);
    const completed = parts.map((part, at) => (planned[at] === 'all' ? part : complete(part, at)));
    if (!completed.includes(undefined))
      return { run: completed.flatMap((one) => one ?? []), scopes: planned };
    this.#claim.job.logs.note(
      `tests: "${name}" is run whole, since its changed files alone do not show enough`,
    );
    const whole = await this.#start(
      name,
      completed.map((one) => (one ? [] : 'all')),
    );
    return {
      run: whole.map((run, at) => completed[at] ?? run),
      scopes: planned.map((scope, at) => (completed[at] ? scope : 'all')),
    };
  }

  /** Runs the head's changed test files alone, which shows that `select` works, and which tests are in them. */
  #selected(): Promise<Run> {
    return this.#start(
      SELECTED_RUN,
      this.#scopesOf('head').map((scope) => (scope === 'all' ? [] : scope)),
    );
  }

  #scopesOf(side: 'base' | 'head'): Scope[] {
    const changed = this.#sides.change.changedTests;
    const all = changed ? [...changed.base, ...changed.head] : [];
    const haveSuite = all.every((path) => this.suites.some((suite) => filesOf(suite, [path]).length > 0));
    return this.suites.map((suite) =>
      changed && haveSuite && (suite.select !== undefined || filesOf(suite, all).length === 0)
        ? filesOf(suite, changed[side])
        : 'all',
    );
  }

  #whole(): Scope[] {
    return this.suites.map(() => 'all');
  }

  #start(name: TestRunName | typeof SELECTED_RUN, scopes: Scope[]): Promise<Run> {
    const key = JSON.stringify([name, scopes]);
    const isOwnCommit = name === 'head' || name === 'base';
    const run = async (): Promise<Run> => {
      const ran = (!isOwnCommit && this.#broken) || (await this.#run(name, scopes));
      if (isOwnCommit && ran.every(({ problem }) => problem && problem.code !== 'report_invalid'))
        this.#broken = ran;
      return ran;
    };
    const started =
      this.#started.get(key) ??
      this.#limit(run).catch((error: unknown) => {
        this.#started.delete(key);
        throw error;
      });
    this.#started.set(key, started);
    return started;
  }

  #run(name: TestRunName | typeof SELECTED_RUN, scopes: Scope[]): Promise<Run> {
    const { repository } = this.#tests;
    const candidate = this.#candidateOf(name === SELECTED_RUN ? 'head' : name);
    const suites = this.suites.map((suite, at) => ({ ...suite, scope: scopes[at] ?? [] }));
    return runSuites(this.#claim, this.#sandboxes, {
      repository,
      suites,
      candidate,
      log: testLog(name, repository),
    });
  }

  /** A test is meant to fail on the base's code, and another run of a suite that hangs or cannot be set up shows no more. */
  #mayBeFlaky(name: TestRunName, run: SuiteRun, at: number): boolean {
    if (name === 'head tests on base' || (run.problem && run.problem.code !== 'report_invalid')) return false;
    if (name !== 'base tests on head') return run.exit !== undefined || failsTest(run);
    const [head, base] = [this.get('head')?.[at], this.get('base')?.[at]];
    if (head?.problem ?? base?.problem) return false;
    const [before, after] = [byKey(base?.tests ?? []), byKey(withNamesOf(base ?? run, run).tests)];
    return (
      (failsOutsideTests(run) && !run.lacksCoverage) ||
      [...after].some(([key, { status }]) => status === 'failed' && !before.has(key)) ||
      [...before].some(([key, { status }]) => status === 'passed' && after.get(key)?.status !== 'passed')
    );
  }

  /** The first of the runs that check out the same files. */
  #sameAs(name: TestRunName): TestRunName {
    const key = candidateKey(this.#candidateOf(name));
    return (['head', 'base'] as const).find((one) => candidateKey(this.#candidateOf(one)) === key) ?? name;
  }

  /** The other repositories count as code: they are the candidate's wherever this one's code is. */
  #candidateOf(name: TestRunName): Candidate {
    const { candidate, base, change } = this.#sides;
    const others = name === 'head' || name === 'base tests on head' ? candidate : base;
    const { repository } = this.#claim.source(this.#tests.repository);
    const own = { ...commitsIn(candidate, repository), commit: change.commits[name] };
    return { ...others, [repository.name]: own };
  }

  #readKeptBase(): Promise<Run | undefined> {
    return (this.#keptBase ??= this.#kept('base').then((kept) => kept.read()));
  }

  #kept(name: 'head' | 'base'): Promise<KeptRun<Run>> {
    const commands = JSON.stringify(this.suites.map(({ dir, command }) => [dir, command]));
    const at = { ...this.#sides.base, ...this.#candidateOf(name) };
    return KeptRun.of(this.#claim, qualified(this.#tests.repository, 'tests:pass'), commands, at, {
      byTree: true,
    });
  }
}

/** How many runs go side by side. */
export function concurrencyOf({ settings: { slots, tests } }: JobContext): number {
  return (
    tests.concurrency ??
    Math.max(1, Math.min(MAX_USUAL_CONCURRENCY, Math.floor(availableParallelism() / slots)))
  );
}

function isMixed(name: TestRunName): name is MixedName {
  return name in MIXED;
}
