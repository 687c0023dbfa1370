import { SecretSearch, type Secret } from './search.ts';
import { merged, type Span } from './spans.ts';

export const MASK = '[REDACTED]';

/** `same length` writes asterisks and keeps line breaks, for bytes whose offsets and lines matter. */
export type MaskStyle = 'word' | 'same length';

/** Masks one stream. What it returns, joined, is the same however the stream was cut into chunks. */
export interface StreamMask {
  /** Returns all but the bytes at the end that could still become a secret. */
  push(chunk: Buffer): Buffer;
  end(): Buffer;
}

const NOTHING = Buffer.alloc(0);

/** Masks known secrets, in each of their forms. */
export class Redactor {
  readonly search: SecretSearch;

  constructor(secrets: readonly Secret[]) {
    this.search = new SecretSearch(secrets);
  }

  get isEmpty(): boolean {
    return this.search.isEmpty;
  }

  text(text: string): string {
    if (this.isEmpty) return text;
    const bytes = Buffer.from(text);
    return this.search.in(bytes).matches.length === 0 ? text : this.bytes(bytes).toString();
  }

  bytes(bytes: Buffer, style?: MaskStyle): Buffer {
    const mask = this.stream(style);
    return Buffer.concat([mask.push(bytes), mask.end()]);
  }

  /** A copy of JSON data with every string masked. Keys stay. */
  data<Data>(data: Data): Data {
    if (this.isEmpty) return data;
    const mask = (_key: string, value: unknown): unknown =>
      typeof value === 'string' ? this.text(value) : value;
    return JSON.parse(JSON.stringify(data, mask)) as Data;
  }

  stream(style: MaskStyle = 'word'): StreamMask {
    return this.isEmpty ? { push: (chunk) => chunk, end: () => NOTHING } : new Masking(this.search, style);
  }
}

/** Secrets that touch or overlap become one mask. */
class Masking implements StreamMask {
  readonly #search: SecretSearch;
  readonly #style: MaskStyle;
  #held: Buffer = NOTHING;
  /** How far into the held bytes the last mask reaches. Negative when plain bytes have followed it. */
  #maskEnd = -1;

  constructor(search: SecretSearch, style: MaskStyle) {
    this.#search = search;
    this.#style = style;
  }

  push(chunk: Buffer): Buffer {
    return this.#release(this.#held.length === 0 ? chunk : Buffer.concat([this.#held, chunk]), false);
  }

  end(): Buffer {
    return this.#release(this.#held, true);
  }

  #release(bytes: Buffer, isEnd: boolean): Buffer {
    const { matches, unfinished } = this.#search.in(bytes);
    const limit = isEnd ? bytes.length : unfinished;
    const spans: Span[] = matches.map(({ span }) => span);
    if (this.#maskEnd >= 0) spans.push([-1, this.#maskEnd]);
    const released: Uint8Array[] = [];
    let copied = 0;
    this.#maskEnd = -1;
    for (const [start, end] of merged(spans)) {
      if (start >= limit) break;
      const from = Math.max(start, 0);
      released.push(bytes.subarray(copied, from));
      copied = Math.min(end, limit);
      if (this.#style === 'same length') released.push(bytes.subarray(from, copied).map(asterisk));
      else if (start >= 0) released.push(Buffer.from(MASK));
      this.#maskEnd = end - limit;
    }
    this.#held = bytes.subarray(limit);
    const rest = bytes.subarray(copied, limit);
    return released.length === 0 ? rest : Buffer.concat([...released, rest]);
  }
}

function asterisk(byte: number): number {
  return byte === 0x0a ? byte : 0x2a;
}
