/** The runner connects to a supervisor's socket, writes one request and reads one reply, both as JSON. */
import type { GroupOutcome, JudgeGroup, Outcome, TestRun } from '../../shared/temporal/contracts.ts';

export const SUPERVISOR_SOCKET = 'supervisor.sock';

/** A step runs once. Asking again attaches to it, or gives its outcome. */
export type StepRequest =
  | { step: 'provision' }
  | { step: 'command' }
  | { step: 'proofs' }
  | ({ step: 'tests' } & TestRun)
  | { step: 'record-tests' }
  | ({ step: 'judge' } & JudgeGroup)
  | { step: 'check'; name: string };

export type SupervisorRequest =
  StepRequest | { step: 'stop-command' } | { step: 'tear-down'; outcome: Outcome } | { step: 'ping' };

/**
 * `error` means that the runner failed, and not the build. No outcome is stored, so the step can be tried again.
 */
export type SupervisorReply = { outcome: GroupOutcome } | { error: string; isOriginAway?: boolean };

export function stepName(request: StepRequest): string {
  if (request.step === 'tests') return `tests-${request.name.replaceAll(' ', '-')}-${request.attempt}`;
  if (request.step === 'judge') return `judge-${request.name}-${request.from}-${request.attempt}`;
  return 'name' in request ? `${request.step}-${request.name}` : request.step;
}
