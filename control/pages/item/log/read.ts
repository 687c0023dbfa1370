/** Reads a log a part at a time, so that its size does not matter. Offsets are in bytes. */
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { LIVE_LOG_BYTES } from '../../../../shared/limits.ts';
import { logExcerpt } from '../../../../shared/log-excerpt.ts';
import type { Content } from '../../html.ts';
import type { Visitor } from '../../visitor.ts';
import type { Log } from '../view.ts';
import { END_BYTES, lastLines, plain } from './terminal.ts';

export const PART_BYTES = 128 * 1024;
/** How far back a part looks for the start of its first line, and for the colour in force. A longer line is split. */
const LOOK_BACK_BYTES = 8 * 1024;
const SEARCHED_BYTES = 9 * 1024 * 1024;
const NEWLINE = 0x0a;

export interface LogFile {
  bytes: number;
  read(offset: number, end: number): Promise<Readable>;
}

export interface LogPart {
  start: number;
  /** Where `text` ends, and the next part starts. */
  end: number;
  text: string;
  before: string;
  /** The log's last line, while that has no line break. The next part has it again. */
  unfinished: string;
}

export const HELD_BACK = 'The log has reached 6 MiB. The runner sends its end when the step has ended.';

/** For a log of a claim that still runs. */
export function isHeldBack({ bytes }: Pick<Log, 'bytes'>): boolean {
  return bytes === LIVE_LOG_BYTES;
}

export function logFile(visitor: Visitor, item: number, { claim, name, bytes }: Log): LogFile {
  const params = { item, claim, name };
  return {
    bytes,
    read: (offset, end) =>
      visitor.call('GET /v1/items/:item/claims/:claim/logs/:name', { params, query: { offset, end } }),
  };
}

export async function logEnd(visitor: Visitor, item: number, log: Log, lines: number): Promise<Content> {
  const end = await logFile(visitor, item, log).read(Math.max(0, log.bytes - END_BYTES), log.bytes);
  return lastLines(await buffer(end), lines);
}

/** The lines around a failure. Of a log that is longer than a runner keeps, it reads the end. */
export async function logFailure(visitor: Visitor, item: number, log: Log, lines: number): Promise<Content> {
  const data = await logFile(visitor, item, log).read(Math.max(0, log.bytes - SEARCHED_BYTES), log.bytes);
  return logExcerpt(plain((await buffer(data)).toString()), { lines, characters: END_BYTES });
}

/** The lines from the one that holds `offset`, up to `limit`. */
export async function readPart(file: LogFile, offset: number, limit = offset + PART_BYTES): Promise<LogPart> {
  const [from, to] = [Math.min(offset, file.bytes), Math.min(limit, file.bytes)];
  const base = Math.max(0, from - LOOK_BACK_BYTES);
  const data = to > base ? await buffer(await file.read(base, to)) : Buffer.alloc(0);
  const start = breakBefore(data, from - base, base === 0);
  const end = Math.max(start, breakBefore(data, data.length, base === 0));
  return {
    start: base + start,
    end: base + end,
    text: data.toString('utf8', start, end),
    before: data.toString('utf8', 0, start),
    unfinished: to === file.bytes ? data.toString('utf8', end) : '',
  };
}

/** The start of the line that holds `at`. In a very long line, it is the start of a character near `at`. */
function breakBefore(data: Buffer, at: number, isLogStart: boolean): number {
  let place = Math.min(at, data.length - 1);
  // The later bytes of a character begin with the bits 10.
  for (let steps = 0; steps < 3 && ((data[place] ?? 0) & 0xc0) === 0x80; steps++) place--;
  const lineStart = data.subarray(0, at).lastIndexOf(NEWLINE) + 1;
  const isNear = (lineStart > 0 || isLogStart) && place - lineStart < LOOK_BACK_BYTES;
  return isNear ? lineStart : place;
}
