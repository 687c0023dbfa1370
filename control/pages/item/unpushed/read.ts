/** Reads a patch of any size in bounded time and memory. */
import { parsePatch, type StructuredPatch } from 'diff';
import { linesOf } from '../../../../shared/sessions/lines.ts';

const MAX_FILES = 300;
const MAX_READ_BYTES = 16 * 1024 * 1024;
/** The lines that are shown. A file that does not fit is only counted, and a smaller one after it may still fit. */
const OF_FILE = { lines: 1500, bytes: 200_000 };
const OF_ALL = { lines: 5000, bytes: 1_000_000 };
const MAX_HEADER_BYTES = 32 * 1024;

export interface PatchedFile extends Omit<StructuredPatch, 'hunks'> {
  added: number;
  removed: number;
  /** Undefined when it has too many to show. */
  hunks: StructuredPatch['hunks'] | undefined;
}

interface Section {
  header: string;
  /** Dropped once it does not fit. */
  body: string[] | undefined;
  part: 'header' | 'hunks' | 'binary';
  bytes: number;
  added: number;
  removed: number;
}

export async function readPatch(
  chunks: AsyncIterable<Buffer>,
): Promise<{ files: PatchedFile[]; isWhole: boolean }> {
  const files: PatchedFile[] = [];
  const room = { ...OF_ALL };
  let section: Section | undefined;
  let bytes = 0;
  for await (const data of linesOf(chunks)) {
    if ((bytes += data.length) > MAX_READ_BYTES)
      return { files: [...files, ...fileOf(section && { ...section, body: undefined })], isWhole: false };
    const line = data.toString();
    if (line.startsWith('diff --git ')) {
      files.push(...fileOf(section));
      if (files.length === MAX_FILES) return { files, isWhole: false };
      room.lines -= section?.body?.length ?? 0;
      room.bytes -= section?.body ? section.bytes : 0;
      section = { header: '', body: [], part: 'header', bytes: 0, added: 0, removed: 0 };
    }
    if (section) addLine(section, line, room);
  }
  return { files: [...files, ...fileOf(section)], isWhole: true };
}

function addLine(section: Section, line: string, room: typeof OF_ALL): void {
  if (section.part === 'header' && line.startsWith('@@ ')) section.part = 'hunks';
  if (section.part === 'header' && line.startsWith('GIT binary patch')) section.part = 'binary';
  if (section.part === 'header') section.header = (section.header + line).slice(0, MAX_HEADER_BYTES);
  if (section.part !== 'hunks') return;
  if (line.startsWith('+')) section.added++;
  if (line.startsWith('-')) section.removed++;
  section.bytes += line.length;
  const lines = section.body?.push(line) ?? 0;
  if (lines > Math.min(OF_FILE.lines, room.lines) || section.bytes > Math.min(OF_FILE.bytes, room.bytes))
    section.body = undefined;
}

function fileOf(section: Section | undefined): PatchedFile[] {
  if (!section) return [];
  const { header, body, part, added, removed } = section;
  const whole = body && parsed(header + body.join(''));
  const file = whole ?? parsed(header);
  return file
    ? [{ ...file, added, removed, hunks: whole?.hunks, isBinary: file.isBinary ?? part === 'binary' }]
    : [];
}

/** A build from before an upgrade wrote its patch itself, so that may be malformed. */
function parsed(text: string): StructuredPatch | undefined {
  try {
    return parsePatch(text)[0];
  } catch {
    return undefined;
  }
}
