import { z } from 'zod';
import { linesOf } from '../../../../shared/sessions/lines.ts';
import { parseJson } from '../../../../shared/text.ts';
import type { Entry, Image } from '../../../../shared/transcripts/entries.ts';
import { readEntries } from '../../../../shared/transcripts/read.ts';

const PAGE_ENTRIES = 300;
/** The lines of a page's entries are in memory together. */
const PAGE_BYTES = 4 * 1024 * 1024;

const TAIL_ENTRIES = 60;
/** The second is for an end that is one long line, such as a picture's. */
const TAIL_BYTES = [256 * 1024, PAGE_BYTES];

/** Each agent's rows have this. */
const Timed = z.object({ timestamp: z.iso.datetime() });

/** The key is the offset of its line and its place in that, so it stays the same as the transcript grows. */
export type Keyed<Kind extends Entry = Entry> = Kind & { key: string };

export interface Tail {
  /** Their times never go back. */
  entries: (Keyed & { at: string })[];
  isWhole: boolean;
}

export interface TranscriptPage {
  entries: Keyed[];
  /** The offset at which the next page starts. */
  next: number | undefined;
}

/** `chunks` are the transcript's bytes from the offset `from`. It passes over a line that is cut off or unknown. */
export async function readTranscript(chunks: AsyncIterable<Buffer>, from: number): Promise<TranscriptPage> {
  const entries: TranscriptPage['entries'] = [];
  let offset = from;
  let bytes = 0;
  for await (const line of linesOf(chunks)) {
    const found = readEntries(line.toString());
    // A result stays on the page of its call, within reason.
    const pages = Math.max(entries.length / PAGE_ENTRIES, bytes / PAGE_BYTES);
    if (found.length > 0 && pages >= (found[0]?.kind === 'result' ? 2 : 1)) return { entries, next: offset };
    if (found.length > 0) bytes += line.length;
    for (const [at, entry] of found.slice(0, PAGE_ENTRIES).entries())
      entries.push({ ...entry, key: `${offset}-${at}` });
    offset += line.length;
  }
  return { entries, next: undefined };
}

/** The last entries of a transcript of this size. It reads a bounded number of bytes. */
export async function readTail(
  bytes: number,
  read: (offset: number) => Promise<AsyncIterable<Buffer>>,
): Promise<Tail> {
  for (const length of TAIL_BYTES) {
    const from = Math.max(0, bytes - length);
    const all = await timedEntries(await read(from), from);
    if (all.length > 0 || from === 0)
      return { entries: all.slice(-TAIL_ENTRIES), isWhole: from === 0 && all.length <= TAIL_ENTRIES };
  }
  return { entries: [], isWhole: false };
}

async function timedEntries(chunks: AsyncIterable<Buffer>, from: number): Promise<Tail['entries']> {
  const entries: Tail['entries'] = [];
  let [offset, at] = [from, ''];
  for await (const line of linesOf(chunks)) {
    const text = line.toString();
    const { timestamp = '' } = Timed.safeParse(parseJson(text)).data ?? {};
    if (timestamp > at) at = timestamp;
    for (const [place, entry] of readEntries(text).entries())
      entries.push({ ...entry, key: `${offset}-${place}`, at });
    offset += line.length;
  }
  return entries;
}

/** A picture of an entry in the line that `chunks` begin with. */
export async function readPicture(
  chunks: AsyncIterable<Buffer>,
  place: number,
  picture: number,
): Promise<Image | undefined> {
  for await (const line of linesOf(chunks)) {
    const entry = readEntries(line.toString())[place];
    return entry && 'images' in entry ? entry.images?.[picture] : undefined;
  }
  return undefined;
}
