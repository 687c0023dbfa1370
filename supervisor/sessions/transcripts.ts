import { MAX_ITEM_SESSIONS, MAX_ITEM_TRANSCRIPT_BYTES } from '../../shared/limits.ts';
import type { TranscriptFormat, TranscriptIdentity } from '../agents/agent.ts';
import type { ListedFile } from '../sandboxes/sandbox.ts';
import type { ReadMode, TranscriptProblems, SessionsOptions } from './options.ts';
import { Transcript } from './transcript.ts';

interface Found {
  identity: TranscriptIdentity;
  file: ListedFile;
  duplicates: number;
}

/** Every transcript that one sandbox has shown. One that is deleted there keeps its copy. */
export class Transcripts {
  readonly #options: SessionsOptions;
  readonly #root: string;
  readonly #known = new Map<string, Transcript>();
  #found: Found[] = [];

  constructor(options: SessionsOptions, root: string) {
    this.#options = options;
    this.#root = root;
  }

  async read(files: ListedFile[], mode: ReadMode, signal: AbortSignal): Promise<void> {
    this.#found = bySession(files, this.#options.agent.transcripts);
    for (const { identity } of this.#found) {
      if (this.#known.has(identity.traceId) || this.#known.size >= MAX_ITEM_SESSIONS) continue;
      this.#known.set(identity.traceId, new Transcript(this.#options, identity));
    }
    let total = [...this.#known.values()].reduce((sum, { bytes }) => sum + bytes, 0);
    for (const { identity, file } of this.#found) {
      signal.throwIfAborted();
      const transcript = this.#known.get(identity.traceId);
      if (!transcript) continue;
      const others = total - transcript.bytes;
      const source = { ...file, path: `${this.#root}/${file.path}` };
      await transcript.read(source, { mode, signal, maxBytes: MAX_ITEM_TRANSCRIPT_BYTES - others });
      total = others + transcript.bytes;
    }
  }

  /** Notes that the sandbox may hold more than was read. */
  markUnread(reason: string): void {
    for (const { identity } of this.#found) this.#known.get(identity.traceId)?.markUnread(reason);
  }

  async upload(): Promise<void> {
    for (const transcript of this.#known.values()) await transcript.upload();
  }

  transcriptProblems(): TranscriptProblems['sessions'] {
    return this.#found.map(({ identity: { traceId, subagent }, duplicates }) => {
      const known = this.#known.get(traceId);
      const problem = known ? known.problem : 'The build had more transcripts than the runner reads.';
      return {
        traceId: known?.traceId ?? traceId,
        subagent: known?.isSubagent ?? subagent,
        duplicates,
        problem,
      };
    });
  }
}

/** Of several files with one session id, the longest counts: a resumed session repeats its start. */
function bySession(files: ListedFile[], format: TranscriptFormat): Found[] {
  const found = new Map<string, Found>();
  for (const file of files) {
    const identity = format.identify(file.path);
    if (!identity) continue;
    const twin = found.get(identity.traceId);
    found.set(identity.traceId, {
      identity,
      file: twin && twin.file.bytes >= file.bytes ? twin.file : file,
      duplicates: twin ? twin.duplicates + 1 : 0,
    });
  }
  return [...found.values()].sort((a, b) => a.file.modifiedMs - b.file.modifiedMs);
}
