import { AgentInput } from '../agent-input.ts';
import type { BuildRun } from '../agent.ts';
import type { Conversation } from '../converse.ts';
import { PROVIDER_ID } from './command-line.ts';
import { linesOf, type Event } from './events.ts';
import { eventOf, readMessage, type Message, type Notification } from './server-messages.ts';

const METHOD_NOT_FOUND = -32_601;
/** The ids of the requests without which there is no run. */
const REQUESTS = { initialize: 1, thread: 2, turn: 3 };
/** Items that do not show that the model has replied. */
const NOT_THE_MODELS = ['userMessage', 'hookPrompt', 'contextCompaction', 'subAgentActivity'];

/** The sandbox is the boundary, so Codex asks for no permission, and runs the repository's hooks. */
const UNATTENDED = {
  approvalPolicy: 'never',
  sandbox: 'danger-full-access',
  // A resumed thread would keep the provider that it was recorded with.
  modelProvider: PROVIDER_ID,
  config: { bypass_hook_trust: true },
};

/** Talks to `codex app-server` in JSON-RPC: opens one thread, and follows it to the end of its turn. */
export class CodexConversation implements Conversation {
  readonly input = new AgentInput();
  /** Whether the program has printed anything. */
  hasStarted = false;
  readonly #run: BuildRun;
  readonly #settings: object;
  #threadId: string | undefined;
  #turnId: string | undefined;
  #owesReply = false;
  #end: { failure: string | undefined } | undefined;

  constructor(run: BuildRun, thread: { model: string; cwd: string }) {
    this.#run = run;
    this.#settings = { ...UNATTENDED, ...thread };
    const clientInfo = { name: 'outerlayer', version: '1' };
    this.input.send({ id: REQUESTS.initialize, method: 'initialize', params: { clientInfo } });
  }

  get failure(): string | undefined {
    if (this.#end) return this.#end.failure;
    return this.hasStarted ? 'It exited before the end of its turn.' : undefined;
  }

  read(line: string): string {
    this.hasStarted = true;
    const { redactor } = this.#run;
    const message = readMessage(line);
    if (typeof message === 'string') return `${redactor.text(message)}\n`;
    const event = message && !this.#end && this.#follow(message);
    // Long lines are cut for the log, and half a secret could no longer be found.
    return event ? linesOf(redactor.data(event)).reduce((text, one) => `${text}${one}\n`, '') : '';
  }

  #follow(message: Message): Event | undefined {
    if ('method' in message) return this.#notice(message);
    if ('request' in message) {
      const error = { code: METHOD_NOT_FOUND, message: 'Nobody is here to answer.' };
      this.input.answer({ id: message.request, error });
    } else if ('error' in message) {
      // Any other request is a message that came too late for its turn.
      if (typeof message.id === 'number') return this.#finish(message.error);
    } else if (message.id === REQUESTS.initialize) {
      this.#openThread();
    } else if (message.id === REQUESTS.thread) {
      this.#threadId = message.result.thread?.id;
      if (this.#threadId === undefined) return this.#finish('It gave its thread no usable id.');
      this.#startTurn([{ type: 'text', text: this.#run.prompt }]);
    }
    return undefined;
  }

  #notice(notification: Notification): Event | undefined {
    const { method, params } = notification;
    // The other threads are those of subagents.
    if (params.threadId && params.threadId !== this.#threadId) return undefined;
    if (method === 'turn/started') this.#beginTurn(params.threadId, params.turn.id);
    if (method === 'turn/completed') return this.#endTurn(params.turn);
    if (method === 'item/completed' && params.item.clientId && this.input.noteTaken(params.item.clientId))
      this.#owesReply = true;
    if (method === 'item/started' && !NOT_THE_MODELS.includes(params.item.type)) {
      this.#owesReply = false;
      this.input.noteReply();
    }
    return eventOf(notification);
  }

  #openThread(): void {
    const { resumes } = this.#run;
    const [method, params] =
      resumes === undefined
        ? ['thread/start', this.#settings]
        : ['thread/resume', { ...this.#settings, threadId: resumes, excludeTurns: true }];
    this.input.answer({ method: 'initialized' });
    this.input.answer({ id: REQUESTS.thread, method, params });
  }

  #startTurn(input: object[]): void {
    this.input.answer({
      id: REQUESTS.turn,
      method: 'turn/start',
      params: { threadId: this.#threadId, input },
    });
  }

  #beginTurn(threadId: string, turnId: string): void {
    const isFirst = this.#turnId === undefined;
    this.#turnId = turnId;
    if (isFirst) this.#run.onSession({ id: threadId, steer: (text) => this.#steer(text) });
  }

  #steer(text: string): Promise<boolean> {
    const params = {
      threadId: this.#threadId,
      expectedTurnId: this.#turnId,
      input: [{ type: 'text', text }],
    };
    return this.input.deliver((id) => ({
      id,
      method: 'turn/steer',
      params: { ...params, clientUserMessageId: id },
    }));
  }

  #endTurn({ status, error }: { status: string; error?: string | null | undefined }): Event | undefined {
    if (status !== 'completed') return this.#finish(error ?? `Its turn ended as ${status}.`);
    if (!this.#owesReply) return this.#finish(undefined);
    // Codex records a message that comes as the turn ends, and does not ask the model again.
    this.#owesReply = false;
    this.#startTurn([]);
    return undefined;
  }

  #finish(failure: string | undefined): Event {
    this.#end = { failure: failure && this.#run.redactor.text(failure) };
    this.input.close();
    return failure === undefined
      ? { type: 'turn.completed' }
      : { type: 'turn.failed', error: { message: failure } };
  }
}
