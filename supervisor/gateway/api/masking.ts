import type { IncomingMessage } from 'node:http';
import { Refusal } from '../../../shared/errors.ts';
import { FileSearch } from '../../secrets/file-search.ts';
import type { Redactor } from '../../secrets/redactor.ts';

const MAX_JSON_BYTES = 8 * 1024 * 1024;

export function maskedQuery({ search, searchParams }: URL, redactor: Redactor): string {
  if (redactor.isEmpty || search === '') return search;
  return `?${new URLSearchParams(redactor.data([...searchParams])).toString()}`;
}

/** A request's body without its secrets. */
export function maskedBody(request: IncomingMessage, redactor: Redactor): AsyncIterable<Buffer> {
  // The connection must outlive a refusal, to carry it.
  const chunks = request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
  if (redactor.isEmpty) return chunks;
  const isJson = /^\s*application\/json/i.test(request.headers['content-type'] ?? '');
  return isJson ? maskedJson(chunks, redactor) : maskedBytes(chunks, redactor);
}

/**
 * An upload keeps its length, since the pieces of a transcript are placed by their offsets. A secret inside an
 * archive cannot be masked, so that upload is refused.
 */
async function* maskedBytes(chunks: AsyncIterable<Buffer>, redactor: Redactor): AsyncIterable<Buffer> {
  const mask = redactor.stream('same length');
  const search = new FileSearch(redactor.search);
  const searched = (bytes: Buffer): Buffer => (search.push(bytes), bytes);
  for await (const chunk of chunks) yield searched(mask.push(chunk));
  yield searched(mask.end());
  const [found] = search.end();
  if (!found) return;
  throw new Refusal(
    422,
    'secret_in_upload',
    `The upload is an archive that holds ${found.name}. Make it again without that value.`,
  );
}

/** JSON is parsed first, since its own escapes would hide a form of a secret. */
async function* maskedJson(chunks: AsyncIterable<Buffer>, redactor: Redactor): AsyncIterable<Buffer> {
  const held: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += chunk.length;
    if (bytes > MAX_JSON_BYTES) {
      throw new Refusal(413, 'too_large', `The JSON is over ${MAX_JSON_BYTES / 1024 ** 2} MiB. Send less.`);
    }
    held.push(chunk);
  }
  if (bytes > 0) yield Buffer.from(JSON.stringify(redactor.data(parse(Buffer.concat(held)))));
}

function parse(body: Buffer): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(body));
  } catch {
    throw new Refusal(400, 'bad_request', 'Expected JSON, as the content type says. Check the body.');
  }
}
