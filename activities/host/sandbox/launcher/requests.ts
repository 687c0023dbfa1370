import type { ServerHttp2Stream } from 'node:http2';
import type { Requests } from '../protocol.ts';

/** Reads the first line of the body, and leaves the rest in the stream. */
export async function readRequest<Name extends keyof Requests>(
  stream: ServerHttp2Stream,
): Promise<Requests[Name]> {
  const line: Buffer[] = [];
  for await (const chunk of bodyOf(stream)) {
    const end = chunk.indexOf('\n');
    line.push(end === -1 ? chunk : chunk.subarray(0, end));
    if (end === -1) continue;
    stream.unshift(chunk.subarray(end + 1));
    break;
  }
  return JSON.parse(Buffer.concat(line).toString()) as Requests[Name];
}

/** A reader that stops early leaves the stream open for the reply. */
export function bodyOf(stream: ServerHttp2Stream): AsyncIterable<Buffer> {
  return stream.iterator({ destroyOnReturn: false });
}

export function reply(stream: ServerHttp2Stream, status: number, body: string = ''): void {
  if (stream.closed || stream.destroyed) return;
  stream.respond({ ':status': status });
  stream.resume().end(body);
}
