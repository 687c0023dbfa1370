import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { UsageError } from '../../../shared/errors.ts';
import type { Meta } from '../../../shared/transcripts/codex.ts';
import { readRow } from '../../../shared/transcripts/read.ts';
import type { LocalTranscript } from '../agent.ts';
import { transcriptIdentity } from './transcript-identity.ts';

/** How much is read at once. It fits the first line, which also holds the model's instructions. */
const WINDOW_BYTES = 256 * 1024;
/** A row names its type within so many bytes. */
const ROW_START_BYTES = 1024;

export function sessionsFolder(): string {
  return join(process.env.CODEX_HOME || join(homedir(), '.codex'), 'sessions');
}

/** The transcript that a file name or a session id stands for, then those of its subagents. */
export function findTranscripts(session: string | undefined): LocalTranscript[] {
  const folder = sessionsFolder();
  const files = (existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [])
    .filter((name) => transcriptIdentity(name))
    .map((name) => join(folder, name))
    .sort();
  const file = session === undefined ? newestOfThisFolder(files) : named(session, files);
  const meta = file && metaOf(file);
  if (!file || !meta) throw new UsageError(`Codex has no such session in ${folder}.`);
  // An id starts with the time at which its session began. A path has that time too, but in any time zone.
  const later = files.filter((other) => (transcriptIdentity(other)?.traceId ?? '') > meta.id);
  const subagents = later.flatMap((other) => {
    const its = metaOf(other);
    return its?.parent_thread_id && its.session_id === meta.id ? [identified(other, its)] : [];
  });
  return [identified(file, meta), ...subagents];
}

function newestOfThisFolder(files: string[]): string | undefined {
  return files
    .map((file) => ({ file, at: statSync(file).mtimeMs }))
    .sort((a, b) => b.at - a.at)
    .find(({ file }) => {
      const meta = metaOf(file);
      return meta && !meta.parent_thread_id && (folderOfNewestTurn(file) ?? meta.cwd) === process.cwd();
    })?.file;
}

function named(session: string, files: string[]): string | undefined {
  if (statSync(session, { throwIfNoEntry: false })?.isFile()) return resolve(session);
  return files.find((file) => transcriptIdentity(file)?.traceId === session);
}

function identified(file: string, meta: Meta): LocalTranscript {
  return {
    file,
    traceId: meta.id,
    sessionId: meta.session_id ?? meta.id,
    subagent: Boolean(meta.parent_thread_id),
  };
}

/** Undefined for a file that is not a transcript of Codex's, or cannot be read. */
function metaOf(file: string): Meta | undefined {
  const row = rowAt(file, 0);
  return row?.type === 'session_meta' ? row.payload : undefined;
}

/** A session can go on in another folder than the one where it began. */
function folderOfNewestTurn(file: string): string | undefined {
  // The windows overlap, so that each line's start is whole in one of them.
  for (let end = statSync(file).size; end > 0; end -= WINDOW_BYTES - ROW_START_BYTES) {
    const from = Math.max(0, end - WINDOW_BYTES);
    const bytes = bytesAt(file, from).subarray(0, end - from);
    const found = bytes.lastIndexOf('"type":"turn_context"');
    const lineBreak = found === -1 ? -1 : bytes.lastIndexOf('\n', found);
    const row = lineBreak === -1 ? undefined : rowAt(file, from + lineBreak + 1);
    if (row?.type === 'turn_context') return row.payload.cwd;
  }
  return undefined;
}

function rowAt(file: string, offset: number): ReturnType<typeof readRow<'codex'>> {
  const [line = ''] = bytesAt(file, offset).toString().split('\n', 1);
  return readRow('codex', line);
}

/** Empty for a file that cannot be read. */
function bytesAt(file: string, offset: number): Buffer {
  const bytes = Buffer.allocUnsafe(WINDOW_BYTES);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, 'r');
    return bytes.subarray(0, readSync(descriptor, bytes, 0, WINDOW_BYTES, offset));
  } catch {
    return Buffer.alloc(0);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
