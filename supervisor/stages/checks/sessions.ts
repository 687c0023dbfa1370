import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { Client } from '../../../shared/client/client.ts';
import { messageOf } from '../../../shared/errors.ts';
import type { Item, Session } from '../../../shared/schemas/items.ts';
import { activityOf, type Activity, type TracedDigest } from '../../../shared/sessions/activity.ts';
import { hasDetail, whyIncomplete } from '../../../shared/sessions/recorded.ts';
import type { TranscriptProblems } from '../../sessions/options.ts';

const MIB = 1024 * 1024;
const MAX_COPIES = 500;
const MAX_COPY_BYTES = 7 * MIB;
const MAX_TOTAL_BYTES = 64 * MIB;

type Copy = { status: 'copied'; file: string } | { status: 'missing'; reason: string };
type Entry = { traceId: string; subagent: boolean; duplicates?: number } & Copy;

/** The part of `activity.json` that is about sessions. */
export interface SessionsInput {
  sessions: Entry[];
  sessionsUnavailable?: string | undefined;
  commands: Activity['commands'] | null;
  edits: Activity['edits'] | null;
  recorded: { commands: boolean; edits: boolean };
}

export interface SessionsSource {
  api: Client;
  item: Pick<Item, 'item' | 'sessions'>;
  transcriptProblems: TranscriptProblems;
  /** Aborts when the time for copying is up. */
  signal: AbortSignal;
}

export const NO_ACTIVITY = { commands: null, edits: null, recorded: { commands: false, edits: false } };

/** Fills `sessions/` in `input` from the control plane, whose records `session.ran` reads too. */
export async function writeSessions(source: SessionsSource, input: string): Promise<SessionsInput> {
  const activity = await readActivity(source);
  const entries = await copyAll(source, input);
  for (const { traceId, subagent, duplicates, problem } of source.transcriptProblems.sessions) {
    const entry = entries.get(traceId) ?? {
      traceId,
      subagent,
      ...missing(problem ?? 'It has no whole line.'),
    };
    entries.set(traceId, duplicates > 0 ? { ...entry, duplicates } : entry);
  }
  return {
    sessions: [...entries.values()].sort((a, b) => (a.traceId < b.traceId ? -1 : 1)),
    sessionsUnavailable: entries.size === 0 ? source.transcriptProblems.unavailable : undefined,
    ...activity,
  };
}

/** A partial list of commands would mislead a check, so it gets all of them or none. */
async function readActivity({
  api,
  item: { item, sessions },
  signal,
}: SessionsSource): Promise<Pick<SessionsInput, keyof typeof NO_ACTIVITY>> {
  if (!hasDetail(sessions) || whyIncomplete(sessions) !== undefined) return NO_ACTIVITY;
  const digests: TracedDigest[] = [];
  for (const { traceId } of sessions) {
    const digest = await api
      .call('GET /v1/items/:item/sessions/:id', { params: { item, id: traceId }, signal })
      .catch((error: unknown) => console.error(`session ${traceId}: ${messageOf(error)}`));
    if (!digest) return NO_ACTIVITY;
    digests.push({ traceId, digest });
  }
  return { ...activityOf(digests), recorded: { commands: true, edits: true } };
}

/** The newest go first, so that earlier claims cannot use up the limits. */
async function copyAll(source: SessionsSource, input: string): Promise<Map<string, Entry>> {
  const problems = new Map(
    source.transcriptProblems.sessions.map(({ traceId, problem }) => [traceId, problem]),
  );
  const entries = new Map<string, Entry>();
  const used = { copies: 0, bytes: 0 };
  for (const session of [...source.item.sessions].reverse()) {
    const { traceId, subagent, bytes } = session;
    const reason = problems.get(traceId) ?? obstacleTo(session, used);
    const copy = reason === undefined ? await copyOne(source, session, input) : missing(reason);
    entries.set(traceId, { traceId, subagent, ...copy });
    if (copy.status === 'missing') continue;
    used.copies += 1;
    used.bytes += bytes;
  }
  return entries;
}

function obstacleTo({ bytes }: Session, used: { copies: number; bytes: number }): string | undefined {
  if (bytes === 0) return 'Its transcript was never uploaded.';
  if (bytes > MAX_COPY_BYTES) return `It is larger than ${MAX_COPY_BYTES / MIB} MiB.`;
  if (used.copies >= MAX_COPIES) return `At most ${MAX_COPIES} transcripts are copied.`;
  if (used.bytes + bytes > MAX_TOTAL_BYTES)
    return `At most ${MAX_TOTAL_BYTES / MIB} MiB of transcripts are copied.`;
  return undefined;
}

async function copyOne(
  { api, item, signal }: SessionsSource,
  session: Session,
  input: string,
): Promise<Copy> {
  const file = `sessions/${session.traceId}.jsonl`;
  try {
    const params = { item: item.item, id: session.traceId };
    const body = await api.call('GET /v1/items/:item/sessions/:id/transcript', { params, signal });
    // It may have grown since it was listed, and an upload may have stopped inside a line.
    const bytes = (await buffer(body)).subarray(0, session.bytes);
    await writeFile(join(input, file), bytes.subarray(0, bytes.lastIndexOf('\n') + 1));
    return { status: 'copied', file };
  } catch (error) {
    return missing(signal.aborted ? 'The time for copying ran out.' : messageOf(error));
  }
}

function missing(reason: string): Copy {
  return { status: 'missing', reason };
}
