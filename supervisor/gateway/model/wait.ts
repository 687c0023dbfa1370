import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 60_000;
const FIRST_ANSWER_MS = 3 * 60_000;
/** A claim lives no longer than this. */
const DAY_MS = 24 * 3_600_000;

export type WaitListener = (cause: string, ms: number) => void;

/** Holds a claim's requests while its model is busy. All of them share the wait, so none goes out before its end. */
export class ModelWait {
  readonly #onChange: (waitingFor: string | undefined) => void;
  /** The addresses that have answered, and the models that have replied. */
  readonly #working = new Set<string>();
  readonly #failingSince = new Map<string, number>();
  #until = 0;
  #cause = '';
  #failures = 0;

  constructor(onChange: (waitingFor: string | undefined) => void) {
    this.#onChange = onChange;
  }

  /** Resolves when a request may go out. */
  async over(signal: AbortSignal, onWait?: WaitListener): Promise<void> {
    for (let ms; (ms = this.#until - Date.now()) > 0;) {
      onWait?.(this.#cause, ms);
      await sleep(ms, undefined, { signal });
    }
  }

  /** Starts a wait: as long as the model asked for, and longer with each failure in a row. */
  begin(cause: string, askedMs: number = 0): void {
    // Requests that were sent together fail together, and count once.
    if (Date.now() >= this.#until) this.#failures++;
    const backOffMs = Math.min(FIRST_WAIT_MS * 2 ** (this.#failures - 1), LONGEST_WAIT_MS);
    this.#until = Math.max(this.#until, Date.now() + Math.max(askedMs, backOffMs));
    this.#cause = cause;
    this.#onChange(`The model, until ${new Date(this.#until).toISOString()}. ${cause}`);
  }

  /** Notes that an address has answered, or that a model has replied. */
  worked(name: string): void {
    this.#working.add(name);
  }

  hasWorked(name: string): boolean {
    return this.#working.has(name);
  }

  /** Counts a failure. True once an address or a model that has never worked has failed for minutes. */
  givesUpOn(name: string): boolean {
    const since = this.#failingSince.get(name) ?? Date.now();
    this.#failingSince.set(name, since);
    return !this.hasWorked(name) && Date.now() - since > FIRST_ANSWER_MS;
  }

  /** A reply has begun. */
  end(): void {
    if (this.#failures === 0 || Date.now() < this.#until) return;
    this.#failures = 0;
    this.#onChange(undefined);
  }
}

/** How long a reply asks us to wait: in milliseconds, in seconds, or until a date. */
export function retryAfterMs(headers: IncomingHttpHeaders): number | undefined {
  const after = headers['retry-after'] ?? '';
  const waits = [
    Number.parseFloat(String(headers['retry-after-ms'])),
    1000 * Number(after || NaN),
    Date.parse(after) - Date.now(),
  ];
  const asked = waits.find((ms) => ms >= 0);
  return asked && Math.min(asked, DAY_MS);
}
