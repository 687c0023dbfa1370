import type { TranscriptIdentity } from '../agent.ts';

const TRANSCRIPT = /(?:^|\/)rollout-[\dT-]{19}-([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})\.jsonl$/;

/** Names a transcript by its path. Only its content shows whether it is a subagent's. */
export function transcriptIdentity(path: string): TranscriptIdentity | undefined {
  const id = TRANSCRIPT.exec(path)?.[1];
  return id === undefined ? undefined : { traceId: id, sessionId: id, subagent: false };
}

/** Codex files a session under the time of its start, whatever its folder. The id begins with that time. */
export function transcriptPath(sessionId: string): string {
  const startMs = Number.parseInt(sessionId.replace('-', '').slice(0, 12), 16) || 0;
  const time = new Date(Math.min(startMs, Date.UTC(9999, 0))).toISOString().slice(0, 19);
  return `${time.slice(0, 10).replaceAll('-', '/')}/rollout-${time.replaceAll(':', '-')}-${sessionId}.jsonl`;
}
