/**
 * Regroups a stream into pieces of `size` bytes and a shorter last one, and returns its length. They share one
 * buffer, so that an upload takes no more memory than that: each is valid only until its `write` has ended.
 */
export async function writeInPieces(
  source: AsyncIterable<Buffer>,
  size: number,
  write: (offset: number, piece: Buffer) => Promise<void>,
): Promise<number> {
  let piece = Buffer.alloc(0);
  let total = 0;
  for await (const chunk of source) {
    // Most uploads are one small chunk.
    if (piece.length < size)
      piece = Buffer.concat([piece], total === 0 ? Math.min(size, chunk.length) : size);
    for (let from = 0; from < chunk.length;) {
      const copied = chunk.copy(piece, total % size, from);
      from += copied;
      total += copied;
      if (total % size === 0) await write(total - size, piece);
    }
  }
  const rest = total % size;
  if (rest > 0) await write(total - rest, piece.subarray(0, rest));
  return total;
}
