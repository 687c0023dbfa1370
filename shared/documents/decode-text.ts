import { type Problems, problemAt } from './problem.ts';

export const MAX_DOCUMENT_BYTES = 256 * 1024;

/** The text of a user's file, without a byte-order mark and with `\n` line ends. */
export function decodeText(bytes: Uint8Array, maxBytes: number): { text: string } | Problems {
  if (bytes.length > maxBytes) return problemAt(1, tooLargeMessage(maxBytes));
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
  if (text.includes('\0')) return problemAt(1, 'the file is UTF-16 or binary; save it as UTF-8 text');
  const invalid = text.indexOf('\ufffd');
  if (invalid === -1) return { text };
  const line = text.slice(0, invalid).split('\n').length;
  return problemAt(line, 'this line holds a character that is not valid UTF-8; save the file as UTF-8 text');
}

export function tooLargeMessage(maxBytes: number): string {
  const kib = maxBytes / 1024;
  const limit = kib >= 1024 ? `${kib / 1024} MiB` : `${kib} KiB`;
  return `the file is larger than the limit of ${limit}; make it smaller`;
}
