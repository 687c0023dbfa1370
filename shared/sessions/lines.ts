export const MAX_LINE_BYTES = 16 * 1024 * 1024;

/**
 * The lines of a transcript, each with its line break, so that their lengths add up to offsets. One that is longer
 * than `MAX_LINE_BYTES` comes in pieces, of which the first is longer than that too.
 */
export async function* linesOf(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const held: Buffer[] = [];
  let bytes = 0;
  let isTooLong = false;
  for await (const chunk of chunks) {
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf('\n', start) + 1;
      const piece = chunk.subarray(start, end || chunk.length);
      start += piece.length;
      bytes += piece.length;
      held.push(piece);
      isTooLong ||= bytes > MAX_LINE_BYTES;
      if (end === 0 && !isTooLong) continue;
      const line = held.length === 1 ? piece : Buffer.concat(held);
      held.length = bytes = 0;
      isTooLong &&= end === 0;
      yield line;
    }
  }
  if (bytes > 0) yield Buffer.concat(held);
}
