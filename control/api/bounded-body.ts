import type { IncomingMessage } from 'node:http';
import { Refusal } from '../../shared/errors.ts';

/** The bytes of a request, refused at once when it announces too many, and else when it has sent too many. */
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
  // The connection must outlive a refusal, to carry it.
  for await (const piece of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    check((bytes += piece.length));
    yield piece;
  }
}
