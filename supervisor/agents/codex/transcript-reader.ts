import type { CommandStatus } from '../../../shared/schemas/facts.ts';
import {
  MAX_COMMAND_LENGTH,
  MAX_PATH_LENGTH,
  type SessionDigest,
  type SessionEdit,
  type Tokens,
} from '../../../shared/schemas/sessions.ts';
import { costOf } from '../../../shared/sessions/cost.ts';
import { NO_TOKENS, sumTokens } from '../../../shared/sessions/tokens.ts';
import {
  shellLineOf,
  type Command,
  type Completed,
  type Meta,
  type Patch,
  type Reply,
} from '../../../shared/transcripts/codex.ts';
import { readRow } from '../../../shared/transcripts/read.ts';
import { ActionLog } from '../action-log.ts';
import type { DigestReader } from '../agent.ts';
import { reportsTestFailures } from '../test-failures.ts';
import { pricedAs, tokensOf } from './usage.ts';

/** Codex files a look at a running command, and a command that the user typed, as commands too. */
const NOT_THE_AGENTS = ['unified_exec_interaction', 'user_shell'];

type Place = Pick<SessionEdit, 'turn' | 'index' | 'at'>;

/**
 * Reads one Codex transcript as it grows. A model may run many commands from one script, so they are taken from
 * Codex's own record of each command that has ended, and not from the model's calls.
 */
export class TranscriptReader implements DigestReader {
  isSubagent = false;
  #meta: Meta | undefined;
  readonly #replies = new Map<string, [rate: string, tokens: Tokens]>();
  /** The provider's own tools. Their fees are unknown, so each stands as a model with no price. */
  readonly #hostedTools = new Map<string, Tokens>();
  readonly #calls = new Set<string>();
  readonly #actions = new ActionLog();
  /** The reply that made the latest tool call. A reply's usage is written after its calls. */
  #turn = 1;

  add(line: string): void {
    const row = readRow('codex', line);
    if (!row || row.type === 'turn_context') return;
    if (row.type === 'session_meta') {
      this.#meta ??= row.payload;
      this.isSubagent = Boolean(this.#meta.parent_thread_id);
    } else if (row.type === 'response_item') {
      if (!('call_id' in row.payload)) return void this.#hostedTools.set(row.payload.type, NO_TOKENS);
      if ('output' in row.payload) return;
      if (!this.#calls.has(row.payload.call_id)) this.#turn = this.#replies.size + 1;
      this.#calls.add(row.payload.call_id);
    } else if (row.payload.thread_id === (this.#meta?.id ?? row.payload.thread_id)) {
      // The other rows are the parent's, which a fork starts with.
      if (row.type === 'token_usage_record') this.#addReply(row.payload);
      else this.#addAction(row.payload);
    }
  }

  digest(): SessionDigest {
    const tokens = sumTokens([...this.#replies.values(), ...this.#hostedTools]);
    // An action is written when it ends, and its place is where it started.
    const actions = this.#actions.digest();
    const inOrder = [...actions.commands, ...actions.edits].sort((a, b) => a.at - b.at || a.index - b.index);
    for (const [index, action] of inOrder.entries()) action.index = index;
    return {
      turns: this.#replies.size,
      tokens,
      costUsd: costOf(tokens),
      ...actions,
      commands: inOrder.filter((action) => 'command' in action),
      edits: inOrder.filter((action) => 'file' in action),
    };
  }

  #addReply({ response_id: id, model, usage }: Reply): void {
    const { input_tokens: prompt, cached_input_tokens: read, cache_write_input_tokens: written } = usage;
    this.#replies.set(id, [
      pricedAs(model, undefined, prompt),
      tokensOf(prompt, usage.output_tokens, read, written),
    ]);
  }

  #addAction({ item, started_at_ms: at }: Completed): void {
    const place = { turn: this.#turn, index: this.#actions.nextIndex, at };
    if (item.type === 'CommandExecution') this.#addCommand(item, place);
    if (item.type === 'FileChange') this.#addEdits(item, place);
  }

  #addCommand(item: Command, place: Place): void {
    if (NOT_THE_AGENTS.includes(item.source ?? '')) return;
    const line = shellLineOf(item.command);
    // A truncated command never counts as ok, since the end that was cut off may have been `|| true`.
    const canBeOk = item.exit_code === 0 && line.length <= MAX_COMMAND_LENGTH;
    this.#actions.add(item.id, {
      ...place,
      command: line.slice(0, MAX_COMMAND_LENGTH),
      status: statusOf(item.status, canBeOk),
      ...(reportsTestFailures(item.aggregated_output ?? '') && { testsFailed: true }),
    });
  }

  #addEdits({ id, changes, status }: Patch, place: Place): void {
    for (const file of Object.entries(changes).flatMap(([path, { move_path: to }]) =>
      to ? [path, to] : path,
    )) {
      const path = file.slice(0, MAX_PATH_LENGTH);
      this.#actions.add(`${id} ${path}`, { ...place, file: path, status: statusOf(status, true) });
    }
  }
}

function statusOf(status: string | null | undefined, canBeOk: boolean): CommandStatus {
  if (status === 'declined') return 'rejected';
  return status === 'completed' && canBeOk ? 'ok' : 'error';
}
