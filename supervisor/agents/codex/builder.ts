import { failed } from '../../../shared/claims/failed.ts';
import type { StepOutcome } from '../../../shared/temporal/contracts.ts';
import { runLimited } from '../../sandboxes/run-limited.ts';
import { NOT_RESUMED, type BuildRun } from '../agent.ts';
import { converse } from '../converse.ts';
import { codexAppServer, type Config } from './command-line.ts';
import { CodexConversation } from './conversation.ts';
import { noCodexReason } from './program.ts';

/** The gateway itself waits out a model that is busy or silent, so this is for replies that break off half-way. */
const RETRIES = 10;

const BUILDING: Config = {
  // The sandbox is the boundary, so Codex needs none of its own.
  sandbox_mode: 'danger-full-access',
  // A login shell would reset the PATH that set-up made.
  allow_login_shell: false,
  // Commands need the placeholders and the build's secrets, whose names hold KEY or TOKEN.
  'shell_environment_policy.ignore_default_excludes': true,
  // A message would otherwise cut short the model's wait for a command.
  'features.instant_interrupt': false,
};

/** Codex on the prompt. It runs as a server, since `codex exec` takes no message after the first. */
export async function runBuilder(run: BuildRun, model: string): Promise<StepOutcome> {
  const { sandbox, limit, step } = run;
  step.stdout.write(`Codex, with ${model}\n`);
  const cwd = step.cwd ?? sandbox.paths.work;
  const conversation = new CodexConversation(run, { model, cwd });
  const argv = codexAppServer(sandbox, { retries: RETRIES, config: BUILDING, trusted: cwd });
  const outcome = await converse(run, 'Codex', argv, conversation);
  const hasExited = outcome.status === 'failed' && ['exit_status', NOT_RESUMED].includes(outcome.code);
  if (!hasExited || conversation.hasStarted) return outcome;
  const probe = await runLimited(sandbox, 'Codex', limit, { ...step, argv: ['codex', '--version'] });
  return probe.status === 'failed' && probe.code === 'exit_status'
    ? failed('no_codex', noCodexReason())
    : outcome;
}
