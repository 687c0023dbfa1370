import type { CommandStatus } from '../../../shared/schemas/facts.ts';
import { MAX_COMMAND_LENGTH, MAX_PATH_LENGTH, type SessionDigest } from '../../../shared/schemas/sessions.ts';
import { costOf } from '../../../shared/sessions/cost.ts';
import { NO_MODEL, type MessageRow } from '../../../shared/transcripts/claude.ts';
import type { CallEntry, ResultEntry } from '../../../shared/transcripts/entries.ts';
import { readRow } from '../../../shared/transcripts/read.ts';
import { ActionLog } from '../action-log.ts';
import type { DigestReader } from '../agent.ts';
import { reportsTestFailures } from '../test-failures.ts';
import { tokensByModel, type Spent } from './tokens.ts';

const EDIT_TOOLS = new Set(['Edit', 'MultiEdit', 'Write', 'NotebookEdit']);
/** In a subagent's transcript, only these words show that a command was left running. */
const IN_BACKGROUND = /^Command [^\n]{0,100}background[^\n]{0,30}\bID: /m;

/** Reads one Claude Code transcript as it grows. It keeps no output and no prose. */
export class TranscriptReader implements DigestReader {
  /** By message id: a reply has a row for each of its blocks, and each repeats the usage so far. */
  readonly #replies = new Map<string, Spent & { turn: number }>();
  readonly #actions = new ActionLog();
  /** What made requests to a model that the transcript does not show. */
  readonly #uncounted = new Set<string>();
  #at = 0;

  /** A cut-off or unknown line changes nothing, and neither does a line that was added before. */
  add(line: string): void {
    const row = readRow('claude', line);
    if (row?.type === 'assistant') this.#addReply(row);
    if (row?.type === 'system') this.#uncounted.add('compaction');
    if (row?.type === 'user')
      for (const entry of row.entries) if (entry.kind === 'result') this.#addResult(entry, row);
  }

  digest(): SessionDigest {
    const tokens = tokensByModel(this.#replies.values(), this.#uncounted);
    return {
      turns: this.#replies.size,
      tokens,
      costUsd: costOf(tokens),
      ...this.#actions.digest(),
    };
  }

  #addReply({ timestamp = '', message: { id, model, usage }, entries }: MessageRow): void {
    if (id === undefined || model === undefined || model === NO_MODEL) return;
    const earlier = this.#replies.get(id);
    const turn = earlier?.turn ?? this.#replies.size + 1;
    this.#replies.set(id, { turn, model, usage: usage ?? earlier?.usage });
    this.#at = Math.max(this.#at, Date.parse(timestamp) || 0);
    for (const entry of entries) if (entry.kind === 'call') this.#addCall(entry, turn);
  }

  #addCall({ id, tool: name, input }: CallEntry, turn: number): void {
    if (name === 'WebSearch' || name === 'WebFetch') this.#uncounted.add(name);
    const index = this.#actions.nextIndex;
    // Only a result can show that a call succeeded.
    const action = { status: 'error', turn, index, at: this.#at } as const;
    const { command, file_path, notebook_path } = Object(input) as Record<string, unknown>;
    const file = file_path ?? notebook_path;
    if (name === 'Bash' && typeof command === 'string')
      this.#actions.add(id, { ...action, command: command.slice(0, MAX_COMMAND_LENGTH) });
    if (EDIT_TOOLS.has(name) && typeof file === 'string')
      this.#actions.add(id, { ...action, file: file.slice(0, MAX_PATH_LENGTH) });
  }

  #addResult(result: ResultEntry, row: MessageRow): void {
    const status = statusOf(result, row);
    const action = this.#actions.get(result.id);
    if (!action) return;
    action.status = status;
    if (!('command' in action)) return;
    // A truncated command never counts as ok, since the end that was cut off may have been `|| true`.
    if (status === 'ok' && action.command.length === MAX_COMMAND_LENGTH) action.status = 'error';
    if (row.toolUseResult?.hiddenRunFailure === 'tests' || reportsTestFailures(result.text))
      action.testsFailed = true;
  }
}

function statusOf(
  result: ResultEntry,
  { permissionDecision, toolUseResult: detail }: MessageRow,
): CommandStatus {
  if (permissionDecision?.decision === 'reject') return 'rejected';
  const unfinished =
    detail?.interrupted === true || detail?.backgroundTaskId !== undefined || IN_BACKGROUND.test(result.text);
  const failed = result.failed || detail?.returnCodeInterpretation !== undefined;
  return failed || unfinished ? 'error' : 'ok';
}
