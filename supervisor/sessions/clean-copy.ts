import { setImmediate as nextTurn } from 'node:timers/promises';
import { Failure } from '../../shared/errors.ts';
import { MAX_TRANSCRIPT_BYTES } from '../../shared/limits.ts';
import type { SessionDigest } from '../../shared/schemas/sessions.ts';
import type { DigestReader } from '../agents/agent.ts';
import { redactLine, UNREADABLE_LINE } from '../secrets/redact.ts';
import { SecretSearch, type Secret } from '../secrets/search.ts';

const MAX_LINE_BYTES = 16 * 1024 * 1024;
const NEWLINE = 0x0a;

/** Makes a transcript fit to leave the machine: one JSON object to a line, and no secrets. */
export class CleanCopy {
  readonly id: string = crypto.randomUUID();
  readonly #secrets: SecretSearch;
  readonly #reader: DigestReader;
  #bytes = 0;

  constructor(secrets: readonly Secret[], reader: DigestReader) {
    this.#reader = reader;
    this.#secrets = new SecretSearch(secrets);
  }

  /**
   * Takes the next bytes of the transcript, and gives each whole line as it came and as it is to be kept.
   * A last line without a line break is whole when it is JSON. Otherwise it may still be being written.
   */
  async *take(bytes: Buffer): AsyncGenerator<{ raw: Buffer; clean: string }> {
    for (let start = 0; start < bytes.length;) {
      const end = bytes.indexOf(NEWLINE, start) + 1 || bytes.length;
      const raw = bytes.subarray(start, end);
      start = end;
      const line = await this.#clean(raw);
      if (line === UNREADABLE_LINE && raw.at(-1) !== NEWLINE) return;
      const clean = line && `${line}\n`;
      this.#count(Buffer.byteLength(clean));
      this.#reader.add(line);
      yield { raw, clean };
      // The scan is all computation, and the same thread may be serving a build's gateway.
      await nextTurn();
    }
  }

  get isSubagent(): boolean {
    return this.#reader.isSubagent === true;
  }

  digest(): SessionDigest {
    return this.#reader.digest();
  }

  async #clean(raw: Buffer): Promise<string> {
    if (raw.length > MAX_LINE_BYTES) return UNREADABLE_LINE;
    const line = raw.toString().trim();
    if (line === '') return line;
    return line.startsWith('{') ? redactLine(line, this.#secrets) : UNREADABLE_LINE;
  }

  #count(bytes: number): void {
    if (this.#bytes + bytes > MAX_TRANSCRIPT_BYTES)
      throw new Failure(
        `A transcript may have at most ${MAX_TRANSCRIPT_BYTES / 2 ** 20} MiB, and this has more.`,
      );
    this.#bytes += bytes;
  }
}
