import { Failure, messageOf } from '../../shared/errors.ts';
import { cut } from '../../shared/text.ts';
import type { Agent } from '../agents/agent.ts';
import type {
  BuilderSessions,
  OwnSession,
  ReadMode,
  SessionsOptions,
  TranscriptProblems,
} from './options.ts';
import type { KnownLines, Part } from './parts.ts';
import { Transcripts } from './transcripts.ts';

/** The item's page shows a running build from its transcript. */
const INTERVAL_MS = 5000;
/** Short enough for tear-down. A reading that runs out of time goes on from there at the next. */
const READING_MINUTES = 2;
/** For the reading that the rows wait for. It is far more than a gigabyte takes. */
const FINAL_READING_MINUTES = 30;
/** An agent may keep tool output and notes beside its transcripts. */
const MAX_LISTED_FILES = 20_000;

/**
 * Carries a build's transcripts from its sandbox to the control plane. Nothing here fails a claim. Reading
 * and uploading queue apart, so that an outage never keeps a sandbox alive.
 */
export class BuildSessions {
  readonly #options: Omit<SessionsOptions, 'agent' | 'builder'>;
  /** For each agent, the folder of its transcripts and what has been read there. */
  readonly #folders: { root: string; transcripts: Transcripts }[];
  readonly #builder: BuilderSessions = {};
  #isStopped = false;
  #unavailable: string | undefined;
  /** Whether all was read since the command ended. */
  #isWhole = false;
  #readings: Promise<void> = Promise.resolve();
  #uploads: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;

  constructor({ agents, ...options }: Omit<SessionsOptions, 'agent' | 'builder'> & { agents: Agent[] }) {
    this.#options = options;
    this.#folders = agents.map((agent) => {
      const root = `${options.sandbox.paths.home}/${agent.program.transcriptFolder}`;
      return { root, transcripts: new Transcripts({ ...options, agent, builder: this.#builder }, root) };
    });
  }

  /** Call it before the first reading. Only what the transcript gains is stored, as this part. */
  resume(id: string, part: Part, known: KnownLines): void {
    this.#builder.resumed = { id, part, known };
  }

  /** The next claim can then go on with it. */
  markOwn(session: OwnSession): void {
    this.#builder.own = session;
  }

  /** Reads no more, for a sandbox that is gone. Resolves when what was read is uploaded. */
  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.finishReading();
    await this.upload();
  }

  /** Reads and uploads what is new, at least this often, until `finishReading`. */
  follow(maxIntervalMs = INTERVAL_MS): void {
    const timer = setTimeout(
      () => {
        void this.#read('new lines', READING_MINUTES).then(() => {
          if (this.#timer === timer) timer.refresh();
          return this.upload();
        });
      },
      Math.min(INTERVAL_MS, maxIntervalMs),
    );
    this.#timer = timer;
  }

  /** With `until`, it takes the time that large transcripts need, unless that aborts. */
  finishReading(until?: AbortSignal): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#read('whole files', until ? FINAL_READING_MINUTES : READING_MINUTES, until);
  }

  /** Resolves when the control plane has taken or refused all that was read. */
  upload(): Promise<void> {
    this.#uploads = this.#uploads.then(async () => {
      for (const { transcripts } of this.#folders) await transcripts.upload();
    });
    return this.#uploads;
  }

  transcriptProblems(): TranscriptProblems {
    return {
      unavailable: this.#unavailable,
      sessions: this.#folders.flatMap(({ transcripts }) => transcripts.transcriptProblems()),
    };
  }

  #read(mode: ReadMode, minutes: number, until?: AbortSignal): Promise<void> {
    this.#readings = this.#readings.then(async () => {
      if (this.#isStopped) return;
      const ended = new AbortController();
      const end = (reason: string): void => ended.abort(new Failure(reason));
      const timer = setTimeout(() => end(`it took more than ${minutes} minutes.`), minutes * 60_000);
      const signal = AbortSignal.any([ended.signal, ...(until ? [until] : [])]);
      try {
        signal.throwIfAborted();
        // A sandbox can stall any request.
        await Promise.race([this.#readListed(mode, signal), expiry(signal)]);
        this.#unavailable = undefined;
        this.#isWhole = mode === 'whole files';
      } catch (error) {
        // Tear-down has begun, and reads once more.
        if (until?.aborted) return;
        const reason = `The transcripts could not be read: ${cut(messageOf(error), 300)}`;
        if (reason !== this.#unavailable) this.#options.note(reason);
        this.#unavailable = reason;
        if (!this.#isWhole) for (const { transcripts } of this.#folders) transcripts.markUnread(reason);
      } finally {
        clearTimeout(timer);
      }
    });
    return this.#readings;
  }

  async #readListed(mode: ReadMode, signal: AbortSignal): Promise<void> {
    for (const { root, transcripts } of this.#folders) {
      const files = await this.#options.sandbox.list(root, MAX_LISTED_FILES);
      if (files.length > 0) await transcripts.read(files, mode, signal);
      if (files.length === MAX_LISTED_FILES)
        throw new Failure(`${root} holds more than the ${MAX_LISTED_FILES} files that are listed.`);
    }
  }
}

function expiry(signal: AbortSignal): Promise<never> {
  return new Promise((_resolve, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
}
