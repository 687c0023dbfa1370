/**
 * An HTML report may run its own scripts, in a frame with an origin of its own. There it has no cookie, and can send
 * no request or form. The policy of the page around it keeps the frame from leaving for another site.
 */
import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import type { ArtifactRow } from '../../store/tables.ts';
import { html, type Html } from '../html.ts';
import { notes } from '../parts.ts';
import { UPLOAD_POLICY } from './send-upload.ts';
import { subpageHeading } from './view.ts';

const REPORT_POLICY = [
  'sandbox allow-scripts',
  "default-src 'none'",
  "script-src 'unsafe-inline' 'unsafe-eval' data: blob:",
  "style-src 'unsafe-inline' data: blob:",
  ...['img', 'media', 'font', 'connect', 'worker'].map((kind) => `${kind}-src data: blob:`),
  "form-action 'none'",
  "frame-ancestors 'self'",
].join('; ');

/** Such a frame throws at each use of storage, which ends the script of a report such as Playwright's. */
const STORAGE_IN_MEMORY = `<script>
for (const name of ['localStorage', 'sessionStorage']) {
  const storage = Object.create({
    getItem: (key) => (Object.hasOwn(storage, key) ? storage[key] : null),
    setItem: (key, value) => void (storage[key] = String(value)),
    removeItem: (key) => void delete storage[key],
    clear: () => Object.keys(storage).forEach((key) => delete storage[key]),
  });
  Object.defineProperty(window, name, { value: storage });
}
Object.defineProperty(document, 'cookie', { get: () => '', set() {} });
</script>`;

/** The oldest Chromium that was seen to obey `Connection-Allowlist`. Nothing else stops a script's use of WebRTC. */
const CLOSED_CHROMIUM = 156;

export function keepsScriptsOffline(userAgent: string = ''): boolean {
  return Number(/Chrome\/(\d+)/.exec(userAgent)?.[1]) >= CLOSED_CHROMIUM;
}

export function reportPage(
  path: string,
  item: number,
  { id, name }: ArtifactRow,
  runsScripts: boolean,
): Html {
  const url = `${path}/artifacts/${id}`;
  return html`${subpageHeading(path, item, name)}
    ${notes(
      'An upload, which can load nothing and cannot act as you. Type no key into it.',
      !runsScripts &&
        html`Its scripts are off, since this browser would let them send out what it holds.
          <a href="${url}?scripts">Run them</a>`,
      html`<a href="${url}?download">Download</a>`,
    )}
    <iframe
      class="report"
      src="${url}?framed"
      sandbox="${runsScripts ? 'allow-scripts' : ''}"
      title="${name}"
    ></iframe>`;
}

export function sendFramedReport(reply: FastifyReply, bytes: Readable): FastifyReply {
  const isInOwnTab = reply.request.headers['sec-fetch-dest'] === 'document';
  return reply
    .header('content-security-policy', isInOwnTab ? UPLOAD_POLICY : REPORT_POLICY)
    .header('connection-allowlist', '()')
    .header('x-dns-prefetch-control', 'off')
    .type('text/html; charset=utf-8')
    .send(Readable.from(withStorage(bytes), { objectMode: false }));
}

/** The script follows the doctype, since a browser ignores a doctype that comes after an element. */
async function* withStorage(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let isFirst = true;
  for await (const chunk of chunks) {
    const start = chunk.toString('latin1', 0, 4096);
    const isUtf16 = /^(\xff\xfe|\xfe\xff)/.test(start);
    if (!isFirst || isUtf16) yield chunk;
    else {
      const at = /^[^]*?<!doctype[^>]*>|^\xef\xbb\xbf/i.exec(start)?.[0].length ?? 0;
      yield Buffer.concat([chunk.subarray(0, at), Buffer.from(STORAGE_IN_MEMORY), chunk.subarray(at)]);
    }
    isFirst = false;
  }
}
