import { join } from 'node:path';
import { addAbortSignal } from 'node:stream';
import { Failure, hasCode, messageOf } from '../../shared/errors.ts';
import { cut } from '../../shared/text.ts';
import type { TranscriptIdentity } from '../agents/agent.ts';
import type { ListedFile } from '../sandboxes/sandbox.ts';
import { CleanCopy } from './clean-copy.ts';
import type { BuilderSessions, ReadMode, SessionsOptions } from './options.ts';
import { Rewritten } from './read-position.ts';
import { uploadTranscript } from './upload-transcript.ts';

export interface Reading {
  mode: ReadMode;
  signal: AbortSignal;
  /** How long the item's limit lets this transcript's copy be. */
  maxBytes: number;
}

/** The progress of copying a file from its start. A file that is rewritten starts again with a new one. */
interface Progress {
  copy: CleanCopy;
  sent: { bytes: number };
}

/** One session's file in the sandbox, its copy in the job folder, and its upload. */
export class Transcript {
  readonly #options: SessionsOptions;
  readonly #identity: TranscriptIdentity;
  /** Set when the file goes on from stored parts. */
  readonly #resumed: BuilderSessions['resumed'];
  readonly #noted = new Set<string>();
  #progress: Progress;
  /** A reading that was aborted still finishes its line. */
  #taking: Promise<void> = Promise.resolve();
  /** Why the last reading did not reach the file's end. */
  #unread: string | undefined;
  #unsent: string | undefined;
  #lastRead = '';
  #lastSent = '';

  constructor(options: SessionsOptions, identity: TranscriptIdentity) {
    this.#options = options;
    this.#identity = identity;
    const { resumed } = options.builder;
    this.#resumed = resumed?.id === identity.traceId ? resumed : undefined;
    this.#progress = this.#newProgress();
  }

  /** The id under which it is stored. */
  get traceId(): string {
    return this.#resumed?.part.traceId ?? this.#identity.traceId;
  }

  get bytes(): number {
    return this.#progress.copy.bytes;
  }

  get isSubagent(): boolean {
    return this.#identity.subagent || this.#progress.copy.isSubagent;
  }

  /** Why the control plane lacks a part of this transcript. */
  get problem(): string | undefined {
    return this.#unread ?? this.#progress.copy.whyCutShort ?? this.#unsent;
  }

  async read(source: ListedFile, reading: Reading): Promise<void> {
    const state = JSON.stringify([source, reading.mode]);
    if (state === this.#lastRead) return;
    try {
      await this.#copy(source.path, reading).catch((error: unknown) => {
        if (!(error instanceof Rewritten)) throw error;
        this.#progress = this.#newProgress();
        return this.#copy(source.path, reading);
      });
      this.#lastRead = state;
      this.#unread = undefined;
      this.#noteProblem();
    } catch (error) {
      // The caller knows why it has ended the reading, and tells each transcript.
      reading.signal.throwIfAborted();
      this.markUnread(`The runner failed at reading it: ${cut(messageOf(error), 300)}`);
    }
  }

  /** Notes that the file may hold more than was read, until a reading reaches its end. */
  markUnread(reason: string): void {
    this.#unread = reason;
    this.#lastRead = '';
    this.#noteProblem();
  }

  async upload(): Promise<void> {
    const progress = this.#progress;
    try {
      await this.#send(progress).catch((error: unknown) => {
        // `work sync` has replaced the stored transcript with its own copy, so the upload starts again.
        if (!hasCode(error, 'transcript_gap')) throw error;
        progress.sent.bytes = 0;
        return this.#send(progress);
      });
      this.#unsent = undefined;
    } catch (error) {
      this.#unsent = `The runner failed at uploading it: ${cut(messageOf(error), 300)}`;
      this.#noteProblem();
    }
  }

  async #copy(path: string, { mode, signal, maxBytes }: Reading): Promise<void> {
    await this.#taking.catch(() => {});
    const { copy } = this.#progress;
    const offset = copy.position.offset(mode);
    const file = await this.#options.sandbox.get(path, { offset, maxBytes: Number.MAX_SAFE_INTEGER });
    if (file.kind !== 'file') throw new Failure(file.kind === 'missing' ? 'it was deleted' : file.reason);
    if (signal.aborted) file.content.destroy();
    signal.throwIfAborted();
    this.#taking = copy.take(copy.position.unread(addAbortSignal(signal, file.content), mode), maxBytes);
    await this.#taking;
  }

  async #send({ copy, sent }: Progress): Promise<void> {
    const { store, builder } = this.#options;
    const agent = builder.own?.id === this.#identity.traceId ? builder.own.agent : undefined;
    const state = JSON.stringify([copy.id, copy.position.bytes, copy.bytes, this.#unread, agent]);
    if (state === this.#lastSent || (copy.bytes === 0 && (this.#unread ?? copy.whyCutShort) === undefined))
      return;
    const continues = this.#resumed?.part.earlier.at(-1);
    await store.link(this.traceId, {
      subagent: this.isSubagent,
      digest: copy.digest(this.#unread),
      agent,
      continues,
    });
    await uploadTranscript(store, this.traceId, copy, sent);
    this.#lastSent = state;
  }

  #noteProblem(): void {
    const { problem } = this;
    if (problem === undefined || this.#noted.has(problem)) return;
    this.#noted.add(problem);
    this.#options.note(`session ${this.traceId}: ${problem}`);
  }

  #newProgress(): Progress {
    const { folder, secrets, agent } = this.#options;
    const file = join(folder, `${this.traceId}.jsonl`);
    return {
      copy: new CleanCopy(file, secrets, agent.transcripts.newReader(), this.#resumed?.known),
      sent: { bytes: 0 },
    };
  }
}
