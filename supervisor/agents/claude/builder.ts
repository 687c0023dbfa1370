import { failed } from '../../../shared/claims/failed.ts';
import type { StepOutcome } from '../../../shared/temporal/contracts.ts';
import { runLimited } from '../../sandboxes/run-limited.ts';
import type { AgentProgram } from '../../sandboxes/sandbox.ts';
import type { BuildRun } from '../agent.ts';
import { converse } from '../converse.ts';
import { ClaudeConversation } from './conversation.ts';
import { noClaudeReason } from './program.ts';

/** The sandbox is the boundary, so Claude Code asks for no permission. Its web tools have no network to use. */
const COMMAND =
  'exec claude -p --input-format stream-json --replay-user-messages --output-format stream-json --verbose ' +
  '--dangerously-skip-permissions --disallowedTools WebFetch,WebSearch "$@"';

/** The default build command: Claude Code on the prompt. */
export async function runBuilder(run: BuildRun, program: AgentProgram): Promise<StepOutcome> {
  const { sandbox, environment, limit, step, resumes } = run;
  const probe = await runLimited(sandbox, 'Claude Code', limit, {
    ...step,
    argv: ['sh', '-c', 'claude --version > /dev/null'],
  });
  if (probe.status === 'failed') {
    return probe.code === 'exit_status' ? failed('no_claude', noClaudeReason(program, environment)) : probe;
  }
  const argv = ['sh', '-c', COMMAND, 'sh', ...(resumes === undefined ? [] : [`--resume=${resumes}`])];
  return converse(run, 'Claude Code', argv, new ClaudeConversation(run));
}
