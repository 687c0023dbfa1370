import { z } from 'zod';
import { failed, MAX_ERROR_LENGTH } from '../../../shared/claims/failed.ts';
import { titleOf } from '../../../shared/stages.ts';
import type { StepOutcome } from '../../../shared/temporal/contracts.ts';
import { cut } from '../../../shared/text.ts';
import type { HostStage, StageContext } from '../stage.ts';
import { BaseFailures } from './base-failures.ts';
import { writeCheckInput } from './input.ts';
import { CheckRunner, type CheckReport } from './runner.ts';

const Check = z.object({ name: z.string() });

/** Runs the team's checks on the claim's candidate. A step succeeds once its result is recorded, be that a pass or a fail. */
export const open: HostStage<'checks'> = (context) => {
  const runner = new CheckRunner(context.claim, context.checkSandboxes);
  const base = new BaseFailures(context.claim, context.sandboxes);
  return { runCheck: (input) => record(context, runner, base, Check.parse(input).name) };
};

async function record(
  { claim, agent }: StageContext,
  runner: CheckRunner,
  base: BaseFailures,
  name: string,
): Promise<StepOutcome> {
  const { job } = claim;
  const plan = await job.plan();
  const { checks, candidate } = plan;
  const check = checks.find((planned) => planned.name === name);
  if (!check) throw new Error(`The claim's plan has no check named ${name}.`);
  job.beginStage(titleOf('runCheck', name));
  const problems = agent?.build.sessions.transcriptProblems() ?? { unavailable: undefined, sessions: [] };
  const writeInput = (folder: string): Promise<void> => writeCheckInput(claim, plan, problems, folder);
  const report: CheckReport =
    Object.keys(candidate).length === 0
      ? { failure: failed('branch_missing', 'The build pushed no commit, so there was nothing to check.') }
      : await runner.run(check, { candidate, commands: checks.map(({ command }) => command), writeInput });
  const { failure, log, origin } = report;
  const compared = report.ofTests ?? (await base.mark(check, plan, report));
  const fullDisk = job.fullDisk();
  if (fullDisk) return fullDisk;
  job.logs.note(`check ${name}: ${failure ? `fail (${failure.code}) ${failure.reason}` : 'pass'}`);
  await job.api.call('PUT /v1/claims/:claim/results/:name', {
    params: { ...job.params, name },
    body: {
      result: failure ? 'fail' : 'pass',
      code: failure?.code,
      reason: failure && cut(job.redactor.text(failure.reason), MAX_ERROR_LENGTH),
      ...compared,
      log,
      output: failure && log && job.logs.excerpt(log),
    },
    signal: job.stopping,
  });
  return { status: 'succeeded', snapshot: origin };
}
