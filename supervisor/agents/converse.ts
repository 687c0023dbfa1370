import { finished } from 'node:stream/promises';
import { failed } from '../../shared/claims/failed.ts';
import type { StepOutcome } from '../../shared/temporal/contracts.ts';
import { runLimited } from '../sandboxes/run-limited.ts';
import type { AgentInput } from './agent-input.ts';
import { NOT_RESUMED, type BuildRun } from './agent.ts';
import { eventLines } from './event-lines.ts';
import { printableExcerpt } from './unanswered.ts';

/** The runner's side of one run of a building agent. */
export interface Conversation {
  readonly input: AgentInput;
  /** The program's own account of why the run failed, masked. */
  readonly failure: string | undefined;
  /** Takes a line of the program's output, and returns what goes to the log, masked. */
  read(line: string): string;
}

/** Runs an agent's program until it exits, which it does once the conversation has closed its input. */
export async function converse(
  { sandbox, limit, step, resumes }: BuildRun,
  title: string,
  argv: string[],
  conversation: Conversation,
): Promise<StepOutcome> {
  const { input } = conversation;
  const events = eventLines((line) => conversation.read(line), step.stdout);
  let outcome: StepOutcome;
  try {
    const streams = { stdin: input.stream, stdout: events, stderr: step.stdout };
    outcome = await runLimited(sandbox, title, limit, { ...step, ...streams, argv });
    await finished(events.end());
  } finally {
    input.abandon();
  }
  if (outcome.status === 'failed' && outcome.code !== 'exit_status') return outcome;
  if (conversation.failure !== undefined)
    outcome = failed('exit_status', `${title} failed: ${printableExcerpt(conversation.failure, 500)}`);
  const isNotResumed = resumes !== undefined && !input.hasReplied;
  return outcome.status === 'failed' && isNotResumed ? failed(NOT_RESUMED, outcome.reason) : outcome;
}
