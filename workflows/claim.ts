import {
  CancellationScope,
  CancelledFailure,
  defineQuery,
  deprecatePatch,
  setHandler,
} from '@temporalio/workflow';
import { failed, SUCCEEDED } from '../shared/claims/failed.ts';
import { repositoryOf } from '../shared/qualified-name.ts';
import type { Suite } from '../shared/stages.ts';
import type { ClaimInput, Outcome, PlanOutline, Start, StepOutcome } from '../shared/temporal/contracts.ts';
import { STATUS_QUERY, type ClaimStatus } from '../shared/temporal/messages.ts';
import { ClaimRun } from './claim-run.ts';
import { controlBounded } from './control.ts';
import type { Host } from './host.ts';
import { judge } from './judge.ts';
import { outcomeOf } from './outcomes.ts';
import { retryMachineryErrors } from './retry.ts';
import { inParallel, inSequence } from './run-stages.ts';
import { tests } from './tests.ts';
import { within } from './within.ts';

export const statusQuery = defineQuery<ClaimStatus>(STATUS_QUERY);

const REQUEUE_MS = 30_000;

/** One build or amend of an item, from the wait for a runner to the release. */
export async function claim(input: ClaimInput): Promise<Outcome> {
  const run = new ClaimRun(input);
  setHandler(statusQuery, () => run.status());

  const outcome = await build(run).catch(outcomeOf);
  const final = await CancellationScope.nonCancellable(async () => {
    await run.tearDown(outcome);
    return run.release(outcome);
  });
  // Temporal shows a workflow as cancelled only if it was asked to cancel and then ends with this error.
  const wasAsked = CancellationScope.current().consideredCancelled;
  if (final.status !== 'cancelled' || !wasAsked) return final;
  // The histories of the newest release hold this patch's marker.
  deprecatePatch('cancelled-claim-ends-as-cancelled');
  throw new CancelledFailure('The claim was cancelled.');
}

async function build(run: ClaimRun): Promise<Outcome> {
  for (;;) {
    const host = await run.assign();
    const outcome = await within({ ms: run.input.keyMs, summary: 'The item key expires' }, () =>
      stages(run, host),
    );
    if (outcome === undefined) return failed('key_expired', 'The item key expired before the claim ended.');
    if (outcome.status !== 'requeue') return outcome.status === 'failed' ? outcome : SUCCEEDED;
    await run.tearDown(failed(outcome.code, 'The request is kept for another try.'));
    await run.turns.pause(REQUEUE_MS, `Wait after ${outcome.code}`);
  }
}

async function stages(run: ClaimRun, host: Host): Promise<StepOutcome | Start> {
  const { ref } = run;
  const started = await retryMachineryErrors(() => controlBounded.startClaim(ref, host.assignment));
  if (started.status !== 'succeeded') return started;

  const built = await inSequence([
    () => run.step(host, 'provision'),
    started.runsAgent && (() => command(run, host)),
  ]);
  if (built.status === 'failed') return built;

  const plan = runnablePart(await retryMachineryErrors(() => controlBounded.fixHeads(ref)), host);
  const suites: Suite[] = [
    ...(plan.tests ? [{}] : []),
    ...(plan.otherTests ?? []).map((repository) => ({ repository })),
  ];
  return inSequence([
    plan.proofs && (() => run.step(host, 'recordProofs')),
    // A judge's cited tests must have passed, so the tests come first.
    ...suites.flatMap((suite) => [
      () => tests(run, host, suite),
      plan.mutants && (() => run.step(host, 'tryMutants', suite)),
    ]),
    () => judgeAndCheck(run, host, plan),
  ]);
}

/**
 * A supervisor of protocol 1, which was started before an upgrade, would run another repository's checks in the
 * primary's checkout. They are left without a result, for a later claim. It knows no mutants.
 */
function runnablePart(plan: PlanOutline, { assignment }: Host): PlanOutline {
  if (assignment.protocol !== 1) return plan;
  const isOwn = (name: string): boolean => repositoryOf(name) === undefined;
  const { checks, parallelChecks } = plan;
  return {
    ...plan,
    otherTests: [],
    mutants: false,
    checks: checks.filter(isOwn),
    parallelChecks: parallelChecks?.filter(isOwn),
  };
}

/** The judges and then the checks, or all at once where a check's validator asks for that. */
function judgeAndCheck(run: ClaimRun, host: Host, plan: PlanOutline): Promise<StepOutcome> {
  const judges = plan.judges.map((outline) => () => judge(run, host, outline));
  const check = (name: string) => () => run.step(host, 'runCheck', name);
  const { checkConcurrency } = host.assignment;
  const { checks, parallelChecks } = plan;
  if (!parallelChecks) return inSequence([...judges, ...checks.map(check)]);
  const others = checks.filter((name) => !parallelChecks.includes(name));
  return inParallel(2, [
    () => inSequence(judges),
    () => inParallel(checkConcurrency, [() => inSequence(others.map(check)), ...parallelChecks.map(check)]),
  ]);
}

/** At the time limit the host decides the outcome, since the command may have ended in time during an outage. */
async function command(run: ClaimRun, host: Host): Promise<StepOutcome> {
  const limit = { ms: host.assignment.commandMs, summary: "The command's time limit" };
  const inTime = await within(limit, () => run.step(host, 'runCommand'));
  return inTime ?? host.run('stop the command', (on) => on.stopCommand(run.ref));
}
