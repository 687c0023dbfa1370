import { TRACE_ID } from '../../../shared/schemas/sessions.ts';
import type { TranscriptIdentity } from '../agent.ts';

/** Claude Code cuts a longer folder name here, and adds a hash. */
export const MAX_PROJECT_NAME = 200;

const TRANSCRIPT = /^[^/]+\/([\w-]+)(?:\/subagents\/(?:[\w-]+\/)*(agent-[\w-]+))?\.jsonl$/;

/** Names the transcript at `path`, relative to `~/.claude/projects`. Undefined for any other file. */
export function transcriptIdentity(path: string): TranscriptIdentity | undefined {
  const [, sessionId, agent] = TRANSCRIPT.exec(path) ?? [];
  if (sessionId === undefined) return undefined;
  const traceId = agent === undefined ? sessionId : `${sessionId}_${agent}`;
  return TRACE_ID.test(traceId) ? { traceId, sessionId, subagent: agent !== undefined } : undefined;
}

export function transcriptPath(sessionId: string, cwd: string): string {
  return `${projectName(cwd)}/${sessionId}.jsonl`;
}

/** The folder in which Claude Code keeps the sessions that were started in `cwd`. */
export function projectName(cwd: string): string {
  const name = cwd.replace(/[^A-Za-z0-9]/g, '-');
  if (name.length <= MAX_PROJECT_NAME) return name;
  const hash = cwd.split('').reduce((sum, unit) => (Math.imul(sum, 31) + unit.charCodeAt(0)) | 0, 0);
  return `${name.slice(0, MAX_PROJECT_NAME)}-${Math.abs(hash).toString(36)}`;
}
