import { z } from 'zod';
import { TraceId } from '../../../shared/schemas/sessions.ts';
import { parseJson } from '../../../shared/text.ts';
import { NO_MODEL } from '../../../shared/transcripts/claude.ts';
import { Id } from '../../../shared/transcripts/entries.ts';
import { AgentInput } from '../agent-input.ts';
import type { BuildRun } from '../agent.ts';
import type { Conversation } from '../converse.ts';
import { Narrator } from './narrator.ts';

/** A turn that is due starts at once. This bounds the wait for one that never comes. */
const NEXT_TURN_MS = 10_000;

const Event = z.discriminatedUnion('type', [
  z.discriminatedUnion('subtype', [
    z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: TraceId }),
    z.object({
      type: z.literal('system'),
      subtype: z.literal('background_tasks_changed'),
      tasks: z.array(z.object({ task_type: z.string() })),
    }),
  ]),
  z.object({ type: z.literal('user'), isReplay: z.literal(true), uuid: Id }),
  z.object({ type: z.literal('assistant'), message: z.object({ model: z.string() }) }),
  z.object({ type: z.literal('control_request'), request_id: Id }),
  z.object({ type: z.literal('result'), is_error: z.boolean().catch(true) }),
]);

/**
 * Talks to Claude Code in `stream-json`. After its input is closed, it still answers the messages that it has got and
 * waits for its background commands, so a message that is sent as a turn ends is not lost.
 */
export class ClaudeConversation implements Conversation {
  readonly input = new AgentInput();
  readonly #narrator = new Narrator();
  readonly #run: BuildRun;
  #hasSession = false;
  #isInTurn = true;
  #hasSubagents = false;
  #closing: NodeJS.Timeout | undefined;

  constructor(run: BuildRun) {
    this.#run = run;
    this.input.send(userMessage(run.prompt));
  }

  get failure(): string | undefined {
    return this.#narrator.failure;
  }

  read(line: string): string {
    const event = Event.safeParse(parseJson(line)).data;
    if (event) this.#follow(event);
    // The narrator cuts long lines, and half a secret could no longer be found.
    return this.#narrator.narrate(this.#run.redactor.text(line));
  }

  #follow(event: z.infer<typeof Event>): void {
    switch (event.type) {
      case 'system':
        if (event.subtype === 'init') return this.#beginTurn(event.session_id);
        return this.#noteSubagents(event.tasks.some(({ task_type }) => task_type === 'local_agent'));
      case 'user':
        return void this.input.noteTaken(event.uuid);
      case 'assistant':
        if (event.message.model !== NO_MODEL) this.input.noteReply();
        return;
      case 'control_request':
        return this.input.answer({
          type: 'control_response',
          response: { subtype: 'error', request_id: event.request_id, error: 'Nobody is here to answer.' },
        });
      case 'result':
        return this.#endTurn(event.is_error);
    }
  }

  #beginTurn(id: string): void {
    this.#isInTurn = true;
    clearTimeout(this.#closing);
    if (this.#hasSession) return;
    this.#hasSession = true;
    this.#run.onSession({ id, steer: (text) => this.input.deliver((uuid) => userMessage(text, uuid)) });
  }

  /** The input stays open if another turn is due, so that this one can be steered too. */
  #endTurn(hasFailed: boolean): void {
    this.#isInTurn = false;
    if (this.#hasSubagents) return;
    if (hasFailed || this.input.hasReplied) this.input.close();
    // A resumed session first notes the background tasks that it has lost, in a turn without the model.
    else this.#awaitTurn();
  }

  #noteSubagents(hasSubagents: boolean): void {
    this.#hasSubagents = hasSubagents;
    if (!hasSubagents && !this.#isInTurn) this.#awaitTurn();
  }

  #awaitTurn(): void {
    clearTimeout(this.#closing);
    this.#closing = setTimeout(() => this.input.close(), NEXT_TURN_MS).unref();
  }
}

/** Claude Code would run a text that starts with a slash as a command of its own. */
function userMessage(text: string, uuid?: string): object {
  return { type: 'user', uuid, message: { role: 'user', content: text.replace(/^(\s*)\//, '$1\\/') } };
}
