import type { IncomingMessage } from 'node:http';
import { Refusal } from '../../shared/errors.ts';

/**
 * Streams a request's body. Refuses at once if `content-length` is over the limit, and otherwise when the bytes
 * pass it.
 */
export async function* boundedBody(
  request: IncomingMessage,
  maxBytes: number,
  what: string,
): AsyncGenerator<Buffer> {
  const check = (bytes: number): void => {
    if (bytes <= maxBytes) return;
    throw new Refusal(
      413,
      'too_large',
      `${what} may have at most ${maxBytes / 2 ** 20} MiB, and this has more. Send less.`,
    );
  };
  check(Number(request.headers['content-length'] ?? 0));
  let bytes = 0;
  // The connection stays open after a refusal, so that the refusal can be sent.
  for await (const piece of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    check((bytes += piece.length));
    yield piece;
  }
}

export async function wholeBody(request: IncomingMessage, maxBytes: number, what: string): Promise<Buffer> {
  const pieces: Buffer[] = [];
  for await (const piece of boundedBody(request, maxBytes, what)) pieces.push(piece);
  return Buffer.concat(pieces);
}
