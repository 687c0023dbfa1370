/** The descriptors of a claim's stages. Workflows load this file, so it imports only what they can load. */
import { repositoryOf, unqualified } from './qualified-name.ts';

export interface StageDescriptor {
  /** Whether `work rerun` can run it by itself. */
  canRerun: boolean;
  /** Whether the merge queue runs it on the result of merging. The others' results carry over from the head. */
  checksMerge?: true;
  /** By the name of each one's activity. */
  steps: Record<string, StepDescriptor>;
  /** The log that shows the step of this title. */
  log(title: string): string | undefined;
}

/** A step is one activity. It runs once for each input, however often it is asked for. */
interface StepDescriptor {
  /** What the runner asks the supervisor for. */
  request: string;
  /** What people see. It starts with a `request` of its stage. Its parameter is the activity's input. */
  title(input: never): string;
}

/** The runs of the tests stage, each named for whose tests run on whose code. */
export const TEST_RUNS = ['head', 'base', 'base tests on head', 'head tests on base'] as const;
export type TestRunName = (typeof TEST_RUNS)[number];

/** The head's changed test files alone. It is a part of the steps of the last two. */
export const SELECTED_RUN = 'selected';

/** Whose tests a step is about. Without a repository, those of the item's own. */
export interface Suite {
  repository?: string | undefined;
}

/** One run of the suite. The second attempt tells a flaky test from one that fails. */
export interface TestRun extends Suite {
  name: TestRunName;
  attempt: 1 | 2;
}

/** One run of a judge, on the planned criteria from `from` up to `to`. Both are 0 for a whole change. */
export interface JudgeGroup {
  name: string;
  from: number;
  to: number;
  attempt: number;
}

export const STAGES = {
  provision: {
    canRerun: false,
    steps: { provision: { request: 'provision', title: () => 'provision' } },
    log: () => 'setup.log',
  },
  command: {
    canRerun: false,
    steps: { runCommand: { request: 'command', title: () => 'command' } },
    log: () => 'command.log',
  },
  proofs: {
    canRerun: true,
    steps: { recordProofs: { request: 'proofs', title: () => 'proofs' } },
    log: () => 'proofs.log',
  },
  tests: {
    canRerun: true,
    checksMerge: true,
    steps: {
      runTests: {
        request: 'tests',
        title: (run: TestRun) => `tests ${run.name}${placeOf(run)}${run.attempt > 1 ? ', again' : ''}`,
      },
      recordTests: {
        request: 'record-tests',
        title: (suite: Suite) => `tests results${placeOf(suite)}`,
      },
    },
    log: (title) => {
      const run = TEST_RUNS.findLast((name) => title.startsWith(`tests ${name}`));
      return run && testLog(run, / in ([^,]+)/.exec(title)?.[1]);
    },
  },
  mutants: {
    canRerun: true,
    steps: { tryMutants: { request: 'mutants', title: (suite: Suite) => `mutants${placeOf(suite)}` } },
    log: (title) => mutantsLog(/ in (.+)/.exec(title)?.[1]),
  },
  judge: {
    canRerun: true,
    steps: {
      judgeGroup: {
        request: 'judge',
        title: ({ name, from, to }: JudgeGroup) =>
          `judge ${name}${to > 0 ? `, criteria ${from + 1} to ${to}` : ''}`,
      },
    },
    log: () => 'judge.log',
  },
  checks: {
    canRerun: true,
    checksMerge: true,
    steps: { runCheck: { request: 'check', title: (name: string) => `check ${name}` } },
    log: (title) => checkLog(title.replace('check ', '')),
  },
} as const satisfies Record<string, StageDescriptor>;

type Stages = typeof STAGES;
export type StageName = keyof Stages;
export type RerunnableStage = {
  [Name in StageName]: Stages[Name]['canRerun'] extends true ? Name : never;
}[StageName];
export type ActivityOf<Name extends StageName> = Name extends unknown ? keyof Stages[Name]['steps'] : never;
export type StepActivity = ActivityOf<StageName>;
type StepOf<Activity extends StepActivity> = Activity extends unknown
  ? Extract<Stages[StageName]['steps'], Record<Activity, StepDescriptor>>[Activity]
  : never;
export type StepInput<Activity extends StepActivity> = Parameters<StepOf<Activity>['title']>;

export const STAGE_NAMES = Object.keys(STAGES) as StageName[];
export const RERUNNABLE_STAGES = STAGE_NAMES.filter((name): name is RerunnableStage => STAGES[name].canRerun);
export const MERGE_STAGES = RERUNNABLE_STAGES.filter((name) => 'checksMerge' in STAGES[name]);

export const STEPS = STAGE_NAMES.flatMap((stage) =>
  Object.entries<StepDescriptor>(STAGES[stage].steps).map(([activity, step]) => ({
    ...step,
    stage,
    activity: activity as StepActivity,
    request: step.request as StepOf<StepActivity>['request'],
  })),
);

export function titleOf<Activity extends StepActivity>(
  activity: Activity,
  ...[input]: StepInput<Activity>
): string {
  return STEPS.find((step) => step.activity === activity)?.title(input as never) ?? activity;
}

/** Undefined for a title that no stage has, such as `tear down`. */
export function stepOfTitle(title: string): (typeof STEPS)[number] | undefined {
  return STEPS.find(({ request }) => request === title.split(' ')[0]);
}

export function testLog(run: TestRunName | typeof SELECTED_RUN, repository?: string): string {
  return `${logFolder(repository)}tests.${run.replace(' tests on ', '-on-')}.log`;
}

/** The stage's own, or that of the mutant with this number. */
export function mutantsLog(repository?: string, mutant?: number): string {
  return `${logFolder(repository)}${mutant === undefined ? 'mutants' : `mutant-${mutant}`}.log`;
}

/** The checks' set-up writes `checks/environment.log`, so a check of that name has another. */
export function checkLog(name: string): string {
  const own = unqualified(name);
  return `${logFolder(repositoryOf(name))}checks/${own === 'environment' ? 'environment.check' : own}.log`;
}

/** The log of a check's runs on the base. */
export function baseCheckLog(name: string): string {
  return `${logFolder(repositoryOf(name))}checks/base/${unqualified(name)}.log`;
}

function logFolder(repository: string | undefined): string {
  return repository === undefined ? '' : `repositories/${repository}/`;
}

function placeOf({ repository }: Suite): string {
  return repository === undefined ? '' : ` in ${repository}`;
}
