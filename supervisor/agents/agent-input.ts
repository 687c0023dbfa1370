import { PassThrough } from 'node:stream';

/** A program that asks without reading the answers must not fill the runner's memory. */
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;

/** The standard input of a building agent, one JSON message to a line, and what became of the messages for its model. */
export class AgentInput {
  readonly stream = new PassThrough();
  readonly #waiting = new Map<string, { isTaken: boolean; resolve: (isDelivered: boolean) => void }>();
  #hasReplied = false;

  /** Whether the model has given any reply in this run. */
  get hasReplied(): boolean {
    return this.#hasReplied;
  }

  /** Does nothing once the input is closed. */
  send(message: object): void {
    if (!this.stream.writableEnded) this.stream.write(`${JSON.stringify(message)}\n`);
  }

  /** Sends what the program's output calls for, as long as it reads its input. */
  answer(message: object): void {
    if (this.stream.writableLength < MAX_UNREAD_BYTES) this.send(message);
  }

  /** Sends a message for the model, under a new id. Resolves as `LiveSession.steer` does. */
  deliver(messageWith: (id: string) => object): Promise<boolean> {
    if (this.stream.writableEnded) return Promise.resolve(false);
    const id = crypto.randomUUID();
    this.send(messageWith(id));
    return new Promise((resolve) => this.#waiting.set(id, { isTaken: false, resolve }));
  }

  /** The program has put this message into the conversation. Returns whether it is one that `deliver` sent. */
  noteTaken(id: string): boolean {
    const message = this.#waiting.get(id);
    if (!message) return false;
    message.isTaken = true;
    this.#confirm();
    return true;
  }

  noteReply(): void {
    this.#hasReplied = true;
    this.#confirm();
  }

  /** The program still reads what has been sent. */
  close(): void {
    this.stream.end();
  }

  /** For when the program has ended. */
  abandon(): void {
    this.close();
    for (const { resolve } of this.#waiting.values()) resolve(false);
    this.#waiting.clear();
  }

  /** A conversation that the model has not accepted yet may be given up for a fresh one, and its messages with it. */
  #confirm(): void {
    if (!this.#hasReplied) return;
    for (const [id, { isTaken, resolve }] of this.#waiting) {
      if (!isTaken) continue;
      this.#waiting.delete(id);
      resolve(true);
    }
  }
}
