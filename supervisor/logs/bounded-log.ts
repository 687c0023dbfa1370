import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { Writable } from 'node:stream';
import { LIVE_LOG_BYTES } from '../../shared/limits.ts';

export interface LogBounds {
  headBytes: number;
  tailBytes: number;
}

export const LOG_BOUNDS: LogBounds = { headBytes: LIVE_LOG_BYTES, tailBytes: 2 * 1024 * 1024 };

/**
 * A log file that keeps the start and the end of any amount of output, in flat memory. The start is written
 * as it comes, and the end when the log is closed, so the file only ever grows and can be uploaded live.
 */
export class BoundedLog extends Writable {
  readonly #file: string;
  readonly #bounds: LogBounds;
  readonly #onGrowth: () => void;
  #headBytesLeft: number;
  /** A ring of the newest bytes past the head. */
  #tail: Buffer | undefined;
  #overflow = 0;

  constructor(file: string, onGrowth: () => void, bounds: LogBounds = LOG_BOUNDS) {
    super();
    this.#file = file;
    this.#bounds = bounds;
    this.#onGrowth = onGrowth;
    this.#headBytesLeft = bounds.headBytes;
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    this.#append('');
  }

  /** What the file would hold if the log were closed now. */
  read(): Buffer {
    return Buffer.concat([readFileSync(this.#file), this.#end()]);
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error) => void): void {
    const head = chunk.subarray(0, this.#headBytesLeft);
    this.#headBytesLeft -= head.length;
    if (head.length < chunk.length) this.#keep(chunk.subarray(head.length));
    done(head.length > 0 ? this.#append(head) : undefined);
  }

  override _final(done: (error?: Error) => void): void {
    const end = this.#end();
    this.#tail = undefined;
    done(end.length > 0 ? this.#append(end) : undefined);
  }

  #end(): Buffer {
    if (!this.#tail) return Buffer.alloc(0);
    const { tailBytes } = this.#bounds;
    const end = this.#overflow % tailBytes;
    const dropped = this.#overflow - tailBytes;
    const mark = Buffer.from(dropped > 0 ? `\n[${dropped} bytes of output were left out here]\n` : '');
    const older = this.#tail.subarray(dropped >= 0 ? end : tailBytes);
    return Buffer.concat([mark, older, this.#tail.subarray(0, end)]);
  }

  #keep(bytes: Buffer): void {
    this.#tail ??= Buffer.alloc(this.#bounds.tailBytes);
    for (let from = 0; from < bytes.length;) {
      const copied = bytes.copy(this.#tail, this.#overflow % this.#tail.length, from);
      from += copied;
      this.#overflow += copied;
    }
  }

  #append(bytes: Buffer | string): Error | undefined {
    try {
      appendFileSync(this.#file, bytes, { mode: 0o600 });
      this.#onGrowth();
      return undefined;
    } catch (error) {
      return error as Error;
    }
  }
}
