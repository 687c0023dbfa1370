import { Gunzip, Unzip, UnzipInflate } from 'fflate';
import type { Found, SecretSearch } from './search.ts';

const GZIP = Buffer.from('\x1f\x8b\x08', 'latin1');
const ZIP = Buffer.from('PK\x03\x04');
/** What one push to an unpacker yields is held in memory at once. */
const SLICE_BYTES = 8 * 1024;
/** Deflate stays below this, so only archives that were nested to explode reach it. */
const MAX_GROWTH = 1100;
const MAX_DEPTH = 4;

type Push = (chunk: Uint8Array, isLast: boolean) => void;

/** Searches one file as it streams by, and what it holds if it is in gzip or zip, as archives, jars and traces are. */
export class FileSearch {
  readonly #search: SecretSearch;
  readonly #found = new Map<string, Found>();
  readonly #push: Push;
  /** How many more bytes may be unpacked. */
  #allowance = 0;

  constructor(search: SecretSearch) {
    this.#search = search;
    this.#push = this.#reader(0);
  }

  push(chunk: Buffer): void {
    this.#allowance += MAX_GROWTH * chunk.length;
    this.#push(chunk, false);
  }

  end(): Found[] {
    this.#push(Buffer.alloc(0), true);
    return [...this.#found.values()];
  }

  #reader(depth: number): Push {
    const search = this.#search.stream();
    let head: Buffer | undefined = Buffer.alloc(0);
    let unpack: Push | undefined;
    return (chunk, isLast) => {
      let bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
      for (const found of search(bytes)) this.#found.set(found.part, found);
      if (depth > 0) this.#allowance -= bytes.length;
      if (head) {
        if (head.length > 0) bytes = Buffer.concat([head, bytes]);
        head = bytes.length < ZIP.length ? bytes : undefined;
        if (!head && depth < MAX_DEPTH) unpack = unpacker(bytes, () => this.#reader(depth + 1));
      }
      try {
        for (let at = 0; unpack && at < bytes.length && this.#allowance > 0; at += SLICE_BYTES)
          unpack(bytes.subarray(at, at + SLICE_BYTES), false);
        if (isLast) unpack?.(new Uint8Array(), true);
      } catch {
        // What follows the damage in an archive can be read by nobody.
        unpack = undefined;
      }
    };
  }
}

function unpacker(start: Buffer, newReader: () => Push): Push | undefined {
  const startsWith = (magic: Buffer): boolean => start.subarray(0, magic.length).equals(magic);
  if (startsWith(GZIP)) {
    const gunzip = new Gunzip(newReader());
    return (chunk, isLast) => gunzip.push(chunk, isLast);
  }
  if (!startsWith(ZIP)) return undefined;
  const unzip = new Unzip((file) => {
    const push = newReader();
    file.ondata = (error, chunk, isLast) => error ?? push(chunk, isLast);
    file.start();
  });
  unzip.register(UnzipInflate);
  return (chunk, isLast) => unzip.push(chunk, isLast);
}
