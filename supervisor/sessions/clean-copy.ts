import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { Failure, messageOf } from '../../shared/errors.ts';
import { MAX_ITEM_TRANSCRIPT_BYTES } from '../../shared/limits.ts';
import type { SessionDigest } from '../../shared/schemas/sessions.ts';
import { linesOf, MAX_LINE_BYTES } from '../../shared/sessions/lines.ts';
import { parseJson } from '../../shared/text.ts';
import type { DigestReader } from '../agents/agent.ts';
import { redactLine, UNREADABLE_LINE } from '../secrets/redact.ts';
import type { SecretSearch } from '../secrets/search.ts';
import type { KnownLines } from './parts.ts';
import { ReadPosition } from './read-position.ts';

const NEWLINE = 0x0a;
const WRITE_LENGTH = 64 * 1024;

/** Makes a file of a transcript that is fit to leave the machine: one JSON object to a line, and no secrets. */
export class CleanCopy {
  readonly id: string = crypto.randomUUID();
  readonly file: string;
  /** How much of the transcript has been taken. */
  readonly position = new ReadPosition();
  readonly #secrets: SecretSearch;
  readonly #reader: DigestReader;
  /** The lines that are stored already, and are left out. */
  readonly #known: KnownLines | undefined;
  #bytes = 0;
  #isInLongLine = false;
  #hasSkipped = false;
  #whyCutShort: string | undefined;

  constructor(file: string, secrets: SecretSearch, reader: DigestReader, known?: KnownLines) {
    this.#known = known;
    this.file = file;
    this.#secrets = secrets;
    this.#reader = reader;
  }

  /** The length of the file. */
  get bytes(): number {
    return this.#bytes;
  }

  /** Why the file has ended before the transcript. The digest goes on regardless. */
  get whyCutShort(): string | undefined {
    return this.#whyCutShort;
  }

  get isSubagent(): boolean {
    return this.#reader.isSubagent === true;
  }

  /**
   * Takes the transcript from `position` on, and lets the file grow to `maxBytes`. A last line without a line break
   * is whole when it is JSON. Otherwise it may still be being written, and is left for the next call.
   */
  async take(chunks: AsyncIterable<Buffer>, maxBytes = MAX_ITEM_TRANSCRIPT_BYTES): Promise<void> {
    // Nearly all that is allocated here is garbage at once, and V8 would let over 100 MB of it pile up.
    setFlagsFromString('--semi-space-growth-factor=1 --heap-growing-percent=30');
    let text = '';
    try {
      for await (const raw of linesOf(chunks)) {
        const line = await this.#clean(raw);
        if (line === undefined) return;
        this.position.advance(raw);
        if (line === '') continue;
        this.#reader.add(line);
        text += `${line}\n`;
        if (text.length < WRITE_LENGTH) continue;
        await this.#write(text, maxBytes);
        text = '';
      }
    } finally {
      await this.#write(text, maxBytes);
    }
  }

  /** `unread` says why the transcript was not taken to its end, if so. */
  digest(unread?: string): SessionDigest {
    const digest = this.#reader.digest();
    const skipped = `It has a line of more than ${MAX_LINE_BYTES / 2 ** 20} MiB, or one that cannot be searched for secrets.`;
    const incomplete = unread ?? (this.#hasSkipped ? skipped : undefined);
    return incomplete === undefined ? digest : { ...digest, costUsd: null, incomplete };
  }

  /** Undefined for an unfinished line. */
  async #clean(raw: Buffer): Promise<string | undefined> {
    const hasEnded = raw.at(-1) === NEWLINE;
    if (this.#isInLongLine || raw.length > MAX_LINE_BYTES) {
      const isFirstPiece = !this.#isInLongLine;
      this.#isInLongLine = !hasEnded;
      this.#hasSkipped = true;
      return isFirstPiece ? UNREADABLE_LINE : '';
    }
    const line = raw.toString().trim();
    if (line === '' || this.#known?.has(line)) return '';
    const clean = line.startsWith('{') ? await redactLine(line, this.#secrets) : UNREADABLE_LINE;
    if (clean !== UNREADABLE_LINE || line === clean) return this.#known?.has(clean) ? '' : clean;
    if (!line.startsWith('{') || parseJson(line) === undefined) return hasEnded ? clean : undefined;
    this.#hasSkipped = true;
    return clean;
  }

  async #write(text: string, maxBytes: number): Promise<void> {
    // The scan is all computation, and the same thread may be serving a build's gateway.
    if (text === '' || this.#whyCutShort !== undefined) return nextTurn();
    const bytes = Buffer.byteLength(text);
    try {
      if (this.#bytes + bytes > maxBytes)
        throw new Failure(`an item stores at most ${MAX_ITEM_TRANSCRIPT_BYTES / 2 ** 30} GiB of transcripts`);
      if (this.#bytes === 0) await mkdir(dirname(this.file), { recursive: true });
      await writeFile(this.file, text, { flag: this.#bytes === 0 ? 'w' : 'a' });
      this.#bytes += bytes;
    } catch (error) {
      this.#whyCutShort = `Its copy ends after ${this.#bytes} bytes: ${messageOf(error)}.`;
    }
  }
}
