import { createHash } from 'node:crypto';
import type { ReadMode } from './options.ts';

const TAIL_BYTES = 4096;

export class Rewritten extends Error {}

/** How far a file has been read, with enough of what was read to notice that it was rewritten. */
export class ReadPosition {
  readonly #hash = createHash('sha256');
  #tail: Buffer = Buffer.alloc(0);
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  /** Where to read from next. */
  offset(mode: ReadMode): number {
    return mode === 'whole files' ? 0 : this.#bytes - this.#tail.length;
  }

  /** The unread part of `chunks`, which start at `offset(mode)`. Throws `Rewritten` if the rest has changed. */
  async *unread(chunks: AsyncIterable<Buffer>, mode: ReadMode): AsyncGenerator<Buffer> {
    const expected = mode === 'whole files' ? this.#hash.copy() : createHash('sha256').update(this.#tail);
    const overlap = createHash('sha256');
    let overlapLeft = this.#bytes - this.offset(mode);
    for await (const chunk of chunks) {
      const known = chunk.subarray(0, overlapLeft);
      if (known.length > 0) {
        overlap.update(known);
        overlapLeft -= known.length;
        if (overlapLeft === 0 && !overlap.digest().equals(expected.digest())) throw new Rewritten();
      }
      yield chunk.subarray(known.length);
    }
    if (overlapLeft > 0) throw new Rewritten();
  }

  advance(bytes: Buffer): void {
    this.#hash.update(bytes);
    this.#tail = Buffer.concat([this.#tail, bytes.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    this.#bytes += bytes.length;
  }
}
