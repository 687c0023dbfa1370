import type { CommandKind } from '../commands/kind.ts';
import { statementsOf } from '../commands/statements.ts';
import type { CommandFact, CommandStatus } from '../schemas/facts.ts';
import type { SessionCommand, SessionDigest, SessionEdit } from '../schemas/sessions.ts';

export interface TracedDigest {
  traceId: string;
  digest: SessionDigest;
}

interface Entry {
  seq: number;
  traceId: string;
  turn: number;
  status: CommandStatus;
}

export interface Activity {
  commands: (Entry & { command: string; kind: CommandKind })[];
  edits: (Entry & { file: string })[];
}

interface Step {
  traceId: string;
  action: SessionCommand | SessionEdit;
}

/** The shell lines that `session.ran` reads, in order. */
export function commandFacts(sessions: readonly TracedDigest[]): CommandFact[] {
  return inOrder(sessions).flatMap(({ action }) =>
    'command' in action
      ? [{ command: action.command, status: action.status, testsFailed: action.testsFailed }]
      : [],
  );
}

/** The `commands` and `edits` of `activity.json`. */
export function activityOf(sessions: readonly TracedDigest[]): Activity {
  const activity: Activity = { commands: [], edits: [] };
  for (const [index, { traceId, action }] of inOrder(sessions).entries()) {
    const place = { seq: index + 1, traceId, turn: action.turn };
    if ('file' in action) activity.edits.push({ ...place, file: action.file, status: action.status });
    else
      for (const { command, kind, status } of statementsOf(action))
        activity.commands.push({ ...place, command, kind, status });
  }
  return activity;
}

function inOrder(sessions: readonly TracedDigest[]): Step[] {
  return sessions
    .flatMap(({ traceId, digest }) =>
      [...digest.commands, ...digest.edits].map((action) => ({ traceId, action })),
    )
    .sort(
      (a, b) =>
        a.action.at - b.action.at ||
        Number(a.traceId > b.traceId) - Number(a.traceId < b.traceId) ||
        a.action.index - b.action.index,
    );
}
