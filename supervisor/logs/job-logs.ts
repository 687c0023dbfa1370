import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { finished } from 'node:stream/promises';
import { messageOf } from '../../shared/errors.ts';
import { MAX_OUTPUT_END_LENGTH } from '../../shared/limits.ts';
import { logExcerpt } from '../../shared/log-excerpt.ts';
import { withoutColours } from '../../shared/text.ts';
import type { Redactor } from '../secrets/redactor.ts';
import { BoundedLog } from './bounded-log.ts';
import { masked } from './masked-stream.ts';

/** Each upload is a write of the control plane's. So the logs of a long claim wait longer, by a tenth of its age. */
const UPLOAD_DELAY_MS = { least: 500, most: 4000 };
const EXCERPT = { lines: 20, characters: MAX_OUTPUT_END_LENGTH };
const END_BYTES = 2000;
const CHUNK_BYTES = 512 * 1024;

/** Takes the next piece of a log to wherever it is read. */
export type SendLog = (name: string, offset: number, piece: Buffer) => Promise<unknown>;

/** A claim's logs: written in its job folder, and uploaded in the background, so no step waits for the server. */
export class JobLogs {
  readonly #folder: string;
  readonly #send: SendLog;
  readonly #redactor: Redactor;
  readonly #logs = new Map<string, Writable>();
  readonly #files = new Map<string, BoundedLog>();
  readonly #uploaded = new Map<string, number>();
  readonly #grown = new Set<string>();
  readonly #startedAt = Date.now();
  #uploads: Promise<void> = Promise.resolve();
  #newest: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(folder: string, redactor: Redactor, send: SendLog) {
    this.#folder = folder;
    this.#send = send;
    this.#redactor = redactor;
  }

  /** Adds a line to `runner.log`, the runner's own account of the claim. */
  note(line: string): void {
    const log = this.open('runner.log');
    if (log.writable) log.write(`${new Date().toISOString()} ${line}\n`);
  }

  /** The log of that name, which masks secrets and stays open until `close`. */
  open(name: string): Writable {
    const known = this.#logs.get(name);
    if (known) return known;
    const file = new BoundedLog(join(this.#folder, name), () => this.#grew(name));
    this.#files.set(name, file);
    const log = masked(file, this.#redactor);
    log.on('error', (error) => console.error(`${name}: ${error.message}`));
    this.#logs.set(name, log);
    return log;
  }

  /** The lines of a log that show why its step failed, or undefined when it has none. */
  excerpt(name: string): string | undefined {
    return logExcerpt(this.#files.get(name)?.read().toString() ?? '', EXCERPT) || undefined;
  }

  /** The log of a step that grew last. */
  get newest(): string | undefined {
    return this.#newest;
  }

  /** The end of a log as plain text. */
  end(name: string): string {
    return withoutColours(this.#files.get(name)?.read().subarray(-END_BYTES).toString() ?? '');
  }

  /** Ends every log, and resolves when all of it is uploaded. */
  async close(): Promise<void> {
    await Promise.allSettled([...this.#logs.values()].map((log) => finished(log.end())));
    await this.#uploadGrown();
  }

  #grew(name: string): void {
    this.#grown.add(name);
    if (name !== 'runner.log') this.#newest = name;
    const { least, most } = UPLOAD_DELAY_MS;
    const delayMs = Math.min(most, Math.max(least, (Date.now() - this.#startedAt) / 10));
    this.#timer ??= setTimeout(() => void this.#uploadGrown(), delayMs);
  }

  #uploadGrown(): Promise<void> {
    clearTimeout(this.#timer);
    this.#uploads = this.#uploads.then(async () => {
      this.#timer = undefined;
      for (const name of Array.from(this.#grown)) {
        this.#grown.delete(name);
        await this.#upload(name).catch((error: unknown) => console.error(`${name}: ${messageOf(error)}`));
      }
    });
    return this.#uploads;
  }

  async #upload(name: string): Promise<void> {
    let offset = this.#uploaded.get(name) ?? 0;
    const chunks = createReadStream(join(this.#folder, name), { start: offset, highWaterMark: CHUNK_BYTES });
    for await (const body of chunks as AsyncIterable<Buffer>) {
      await this.#send(name, offset, body);
      offset += body.length;
      this.#uploaded.set(name, offset);
    }
  }
}
