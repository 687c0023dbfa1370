import { linesOf } from '../../../../shared/sessions/lines.ts';
import { ClaudeRow } from './claude.ts';
import { CodexRow } from './codex.ts';
import type { Entry, RowFormat } from './entries.ts';

/** A session's record does not name its agent, and no row fits two of these. */
const FORMATS: RowFormat[] = [ClaudeRow, CodexRow];

const PAGE_ENTRIES = 300;
/** The lines of a page's entries are in memory together. */
const PAGE_BYTES = 4 * 1024 * 1024;

export interface TranscriptPage {
  /** Each with an id that stays the same as the transcript grows. */
  entries: (Entry & { key: string })[];
  /** The offset at which the next page starts. */
  next: number | undefined;
}

/** `chunks` are the transcript's bytes from the offset `from`. It passes over a line that is cut off or unknown. */
export async function readTranscript(chunks: AsyncIterable<Buffer>, from: number): Promise<TranscriptPage> {
  const entries: TranscriptPage['entries'] = [];
  let offset = from;
  let bytes = 0;
  for await (const line of linesOf(chunks)) {
    const found = entriesOf(line.toString());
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

function entriesOf(line: string): Entry[] {
  try {
    // `trim` also drops a byte-order mark.
    const row: unknown = JSON.parse(line.trim());
    return FORMATS.flatMap((format) => format.safeParse(row).data ?? []);
  } catch {
    return [];
  }
}
