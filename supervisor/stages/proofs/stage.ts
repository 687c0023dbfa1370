import { SUCCEEDED } from '../../../shared/claims/failed.ts';
import { excerpt } from '../../../shared/documents/problem.ts';
import { MAX_PROOFS_CAUSE_LENGTH } from '../../../shared/limits.ts';
import { declaredProofs, proofsComment } from '../../../shared/proofs/report.ts';
import { STAGES, titleOf } from '../../../shared/stages.ts';
import type { StepOutcome } from '../../../shared/temporal/contracts.ts';
import { parseJson } from '../../../shared/text.ts';
import { BuildSandbox } from '../../build/build-sandbox.ts';
import { checkoutPath } from '../../checkout/checkout.ts';
import type { ClaimContext } from '../../claim/context.ts';
import { CapturedOutput } from '../../logs/captured-output.ts';
import { runLimited } from '../../sandboxes/run-limited.ts';
import type { Sandbox, Step } from '../../sandboxes/sandbox.ts';
import { timeLimit } from '../../time-limit.ts';
import type { HostStage, StageContext } from '../stage.ts';

const MAX_REPORT_BYTES = 4 * 1024 * 1024;
const COMMENT_MS = 60_000;

/** The pushed head can be the gateway's merge of the default branch into the build's last commit. */
const FOLLOW_MERGE = `[ "$(git rev-parse HEAD)" = "$2" ] || { git fetch -q origin "refs/heads/$1" &&
  [ "$(git rev-parse -q --verify "$2^2")" ] && git merge -q --ff-only "$2"; }`;

type StepContext = Pick<Step, 'cwd' | 'env'>;

/** Records proofs in the build's own sandbox. A proof that is not recorded fails its own row, and not the claim. */
export const open: HostStage<'proofs'> = (context) => ({
  recordProofs: () => (context.agent ? record(context.claim, context.agent.build) : setUpAndRecord(context)),
});

/** A claim with no agent gets a build sandbox only now, at its candidate. */
async function setUpAndRecord({ claim, sandboxes }: StageContext): Promise<StepOutcome> {
  const build = await BuildSandbox.start(claim, sandboxes, (await claim.job.plan()).candidate);
  const outcome = await build.setUp();
  return outcome.status === 'failed' ? outcome : record(claim, build);
}

async function record(claim: ClaimContext, build: BuildSandbox): Promise<StepOutcome> {
  const { sandbox } = build;
  const { job, settings } = claim;
  job.beginStage(titleOf('recordProofs'));
  const { candidate } = await job.plan();
  await build.catchUp(Object.keys(candidate));
  const stepContext = build.stepContext();
  const report = new CapturedOutput(MAX_REPORT_BYTES);
  const limit = timeLimit(settings.proofs.timeLimitMinutes, 'proofs.timeLimitMinutes');
  for (const { name, branch } of claim.details.repositories.filter((one) => one.name in candidate)) {
    const argv = ['sh', '-c', FOLLOW_MERGE, 'follow', branch, candidate[name]?.commit ?? ''];
    const cwd = checkoutPath(sandbox, { name });
    await sandbox.run({
      ...stepContext,
      cwd,
      argv,
      stdout: job.logs.open(STAGES.proofs.log()),
      signal: limit.signal,
    });
  }
  const outcome = await runLimited(sandbox, 'the recording', limit, {
    ...stepContext,
    argv: [`${sandbox.paths.programs}/outerlayer`, 'work', 'proofs', '--record', '--comment', '--json'],
    stdout: report,
    stderr: job.logs.open(STAGES.proofs.log()),
  });
  if (outcome.status !== 'failed') return SUCCEEDED;

  const reported = causeIn(report);
  const cause = excerpt(
    job.redactor.text(reported ?? outcome.reason.replace(/\.$/, '')),
    MAX_PROOFS_CAUSE_LENGTH,
  );
  job.logs.note(`proofs: ${cause}`);
  await job.api.call('PUT /v1/claims/:claim/proofs-cause', {
    params: job.params,
    body: { cause },
    signal: job.stopping,
  });
  if (reported === undefined) await comment(claim, sandbox, stepContext, cause);
  return SUCCEEDED;
}

/**
 * Comments on the missing proofs when the recording was stopped before it could. This runs in the sandbox, since
 * a runner's key cannot comment.
 */
async function comment(
  { job }: ClaimContext,
  sandbox: Sandbox,
  { env }: StepContext,
  reason: string,
): Promise<void> {
  const item = await job.api.call('GET /v1/claims/:claim/item', { params: job.params, signal: job.stopping });
  const unrecorded = declaredProofs(item).filter(({ state }) => state !== 'current');
  if (unrecorded.length === 0) return;
  await sandbox.run({
    env,
    argv: [`${sandbox.paths.programs}/outerlayer`, 'work', 'comment', '--no-amend', '--body-file', '-'],
    stdin: proofsComment(unrecorded.map((proof) => ({ ...proof, reason }))),
    stdout: job.logs.open(STAGES.proofs.log()),
    signal: AbortSignal.timeout(COMMENT_MS),
  });
}

/** The command's JSON is untrusted, like all that leaves a sandbox. */
function causeIn(report: CapturedOutput): string | undefined {
  const { cause } = (parseJson(report.text()) ?? {}) as { cause?: unknown };
  return typeof cause === 'string' ? cause : undefined;
}
