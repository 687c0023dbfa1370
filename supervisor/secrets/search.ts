import { secretForms, type Form } from './forms.ts';
import type { Span } from './spans.ts';

/** A value, with the name by which a message may speak of it. */
export interface NamedSecret {
  name: string;
  value: string;
}

export type Secret = string | NamedSecret;

/** What a search has found: the secret's name, and its value or the line of it. */
export interface Found {
  name: string;
  part: string;
}

interface Sought extends Form, Found {}

/**
 * A wrapped form has no break in its first so many bytes, or a live log would wait at many a line's end for the
 * next line. One that is broken there is found by its rest, if that is too long to stand anywhere by chance.
 */
const HEAD_BYTES = 4;
const MIN_REST_BYTES = 9;
/** A line break, plain or as JSON escapes it, with the next line's indentation. */
const BREAK = /^(?:[ \t\r\n]|\\{1,4}[rn]){1,40}/;
const MAX_BREAK_BYTES = 64;
const BREAK_STARTS = Buffer.from(' \t\r\n\\');

/** Finds known secrets in bytes, in each of their forms. It reads the bytes once, however many secrets there are. */
export class SecretSearch {
  /** The forms by their first two bytes. */
  readonly #forms = new Map<number, Sought[]>();
  /** Whether `#forms` has a key. Looking here is many times faster. */
  readonly #hasForms: Uint8Array;

  constructor(secrets: readonly Secret[]) {
    this.#hasForms = new Uint8Array(secrets.length > 0 ? 2 ** 16 : 0);
    for (const secret of secrets) {
      const { name, value } = typeof secret === 'string' ? { name: 'a secret', value: secret } : secret;
      for (const form of secretForms(value)) {
        this.#add({ ...form, name });
        const rest = form.bytes.subarray(HEAD_BYTES - 1);
        if (form.mayBeWrapped && rest.length >= MIN_REST_BYTES) this.#add({ ...form, name, bytes: rest });
      }
    }
  }

  get isEmpty(): boolean {
    return this.#forms.size === 0;
  }

  /** `unfinished` is where the bytes start that could still become a secret, if more were to follow. */
  in(bytes: Buffer): { matches: (Found & { span: Span })[]; unfinished: number } {
    const matches: (Found & { span: Span })[] = [];
    let unfinished = bytes.length;
    if (this.isEmpty) return { matches, unfinished };
    const last = bytes.length - 1;
    for (let at = this.#nextStart(bytes, 0); at < last; at = this.#nextStart(bytes, at + 1)) {
      for (const form of this.#forms.get(bytes.readUInt16BE(at)) ?? []) {
        const end = endOf(form, bytes, at);
        if (end === 'unfinished') unfinished = Math.min(unfinished, at);
        else if (end !== undefined) matches.push({ name: form.name, part: form.part, span: [at, end] });
      }
    }
    const pair = (bytes[last] ?? 0) << 8;
    if (unfinished > last && last >= 0 && this.#hasForms.subarray(pair, pair + 256).includes(1))
      unfinished = last;
    return { matches, unfinished };
  }

  /** Returns a function that takes a stream's chunks in order, and gives what each one completes. */
  stream(): (chunk: Buffer) => Found[] {
    let held: Buffer = Buffer.alloc(0);
    return (chunk) => {
      const bytes = held.length === 0 ? chunk : Buffer.concat([held, chunk]);
      const { matches, unfinished } = this.in(bytes);
      held = bytes.subarray(unfinished);
      return matches;
    };
  }

  #add(form: Sought): void {
    const pair = form.bytes.readUInt16BE();
    const others = this.#forms.get(pair) ?? [];
    if (others.some(({ bytes }) => bytes.equals(form.bytes))) return;
    this.#forms.set(pair, [...others, form]);
    this.#hasForms[pair] = 1;
  }

  #nextStart(bytes: Buffer, from: number): number {
    const hasForms = this.#hasForms;
    let pair = bytes[from] ?? 0;
    for (let at = from + 1; at < bytes.length; at++) {
      pair = ((pair << 8) | (bytes[at] as number)) & 0xffff;
      if (hasForms[pair] === 1) return at - 1;
    }
    return bytes.length;
  }
}

/** Where the form ends, if it starts at `start`. */
function endOf(form: Form, bytes: Buffer, start: number): number | 'unfinished' | undefined {
  let at = start;
  for (let index = 0; index < form.bytes.length; index++, at++) {
    const byte = bytes[at];
    if (byte === undefined) return 'unfinished';
    if (byte === form.bytes[index]) continue;
    if (!form.mayBeWrapped || index < HEAD_BYTES || !BREAK_STARTS.includes(byte)) return undefined;
    const text = bytes.toString('latin1', at, at + MAX_BREAK_BYTES);
    const length = BREAK.exec(text)?.[0].length ?? 0;
    if (at + text.length === bytes.length && /^\\*$/.test(text.slice(length))) return 'unfinished';
    // Hex with spaces has one of its own after the break.
    at += form.bytes[index] === 0x20 ? length - 1 : length;
    if (length === 0 || (form.bytes[index] !== 0x20 && bytes[at] !== form.bytes[index])) return undefined;
  }
  return at;
}
