import { posix } from 'node:path';
import { commitsIn } from '../../../shared/claims/candidate.ts';
import { thoroughScript } from '../../../shared/commands/strict-script.ts';
import { withFiles } from '../../../shared/commands/with-files.ts';
import { Failure, Refusal } from '../../../shared/errors.ts';
import type { TestSuite } from '../../../shared/policy/tests-file.ts';
import type { Candidate } from '../../../shared/schemas/claims.ts';
import { shellQuoted } from '../../../shared/text.ts';
import type { JobContext } from '../../claim/context.ts';
import { SetUpFailed } from '../../environment/set-up-steps.ts';
import { runLimited } from '../../sandboxes/run-limited.ts';
import { SandboxLost } from '../../sandboxes/sandbox.ts';
import { timeLimit, type TimeLimit } from '../../time-limit.ts';
import { ComparedOutput } from '../checks/failure-output.ts';
import type { CheckSandbox, CheckSandboxes } from '../checks/sandboxes.ts';
import { BadReport } from './junit.ts';
import { MAX_REPORT_MIB, readPrintedReport, readReport } from './report.ts';
import { failsOutsideTests, type SuiteRun } from './suite-run.ts';
import { skipTodoTests } from './todo-tests.ts';
import { hookUnittest } from './unittest-hook.ts';

/** How the coverage tools of JavaScript, Python and Java say that a threshold is not met. */
const LOW_COVERAGE =
  /coverage\b.{0,100}\b(does not meet|not met|not reached|not been met|less than fail-under)/i;

/** What to run of a suite: all of it, or these test files, which may be none. */
export type Scope = 'all' | string[];

type ScopedSuite = TestSuite & { scope: Scope };

interface Request {
  /** Absent for the item's own. */
  repository: string | undefined;
  suites: ScopedSuite[];
  candidate: Candidate;
  log: string;
  /** Called as a command starts, in place of `runner.tests.timeLimitMinutes`. */
  limit?: () => TimeLimit;
}

/** Runs the suites one after another, in a new sandbox of this candidate. Returns a run for each. */
export async function runSuites(
  claim: JobContext,
  sandboxes: CheckSandboxes,
  request: Request,
): Promise<SuiteRun[]> {
  const { suites, candidate, log } = request;
  const broken = (reason: string, at: string = log): SuiteRun[] =>
    suites.map(() => ({ tests: [], problem: { code: 'environment_failed', reason }, log: at }));
  if (suites.every(({ scope }) => scope.length === 0)) return suites.map(() => ({ tests: [], log }));
  if (!claim.backEnd.isolates)
    return broken('The tests did not run, because this runner builds under hooks, with no isolation.');
  try {
    // The input folder stays empty, since a base's run is kept for other items.
    const commands = suites.flatMap(({ command, select = '' }) => [command, select]);
    const opened = await sandboxes.open({ candidate, commands, writeInput: async () => {} }, log);
    if (opened.status === 'failed') return broken(opened.reason, opened.log);
    const runs: SuiteRun[] = [];
    try {
      for (const suite of suites)
        runs.push(suite.scope.length === 0 ? { tests: [], log } : await runIn(claim, opened, suite, request));
    } finally {
      await opened.close();
    }
    const { mirror, repository } = claim.source(request.repository);
    await skipTodoTests(
      mirror,
      commitsIn(candidate, repository).commit,
      runs.flatMap(({ tests }) => tests),
    );
    return runs;
  } catch (error) {
    claim.job.stopping.throwIfAborted();
    if (error instanceof SetUpFailed) return broken(error.message);
    if (error instanceof Refusal || !(error instanceof SandboxLost || error instanceof Failure)) throw error;
    return broken(`The sandbox failed: ${error.message}`);
  }
}

async function runIn(
  { job, settings }: JobContext,
  opened: CheckSandbox,
  { name, dir, command, select = command, scope }: ScopedSuite,
  { repository, log, limit: limitOf }: Request,
): Promise<SuiteRun> {
  const { sandbox } = opened;
  const { cwd, env } = await opened.contextIn(repository);
  const { script, args } = scope === 'all' ? { script: command, args: [] } : withFiles(select, scope);
  const namesReport = script.includes('OUTERLAYER_TEST_REPORT');
  const stdout = new ComparedOutput(job.logs.open(log), namesReport ? undefined : MAX_REPORT_MIB * 2 ** 20);
  if (name !== undefined || scope !== 'all')
    job.logs.open(log).write(`--- ${[name ?? 'Only', ...args].join(' ')}\n`);
  const report = `${sandbox.paths.scratch}/test-report-${crypto.randomUUID()}.xml`;
  const ofUnittest = `${report}.unittest`;
  const hook = namesReport ? {} : await hookUnittest(sandbox, ofUnittest, { ...settings.env, ...env });
  const enter = dir === undefined ? '' : `cd ${shellQuoted(posix.join(cwd ?? '.', dir))} || exit; `;
  const startedAt = performance.now();
  const limit = limitOf?.() ?? timeLimit(settings.tests.timeLimitMinutes, 'tests.timeLimitMinutes');
  const outcome = await runLimited(sandbox, 'The test command', limit, {
    argv: ['sh', '-c', enter + thoroughScript(script), 'sh', ...args],
    cwd,
    env: { ...env, ...hook, OUTERLAYER_TEST_REPORT: report },
    stdout,
  });
  const ms = Math.round(performance.now() - startedAt);
  if (outcome.status === 'failed' && outcome.code !== 'exit_status')
    return { tests: [], problem: outcome, log };
  const exit = outcome.status === 'failed' ? outcome.reason : undefined;
  const invalid = (what: string, stoppedEarly: boolean): SuiteRun => {
    const reason = [`The report in $OUTERLAYER_TEST_REPORT ${what}.`, exit].filter(Boolean).join(' ');
    return {
      tests: [],
      exit,
      output: stdout.failure(),
      problem: { code: 'report_invalid', reason },
      stoppedEarly: stoppedEarly && exit !== undefined,
      log,
    };
  };
  try {
    let tests = await readReport(sandbox, report, job.redactor);
    if (tests === 'missing' && !namesReport) tests = await readReport(sandbox, ofUnittest, job.redactor);
    if (tests === 'missing' && !namesReport) tests = readPrintedReport(stdout, job.redactor);
    if (tests === 'missing') return invalid('is missing', true);
    const run = {
      tests,
      exit,
      ms,
      lacksCoverage: exit !== undefined && LOW_COVERAGE.test(job.logs.end(log)),
      log,
    };
    return failsOutsideTests(run) ? { ...run, output: stdout.failure() } : run;
  } catch (error) {
    if (!(error instanceof BadReport)) throw error;
    return invalid(error.message, error.message === 'is empty');
  }
}
