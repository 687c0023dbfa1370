/**
 * An HTML report may run its own scripts, in a frame with an origin of its own. There it has no cookie, and can send
 * no request or form. The policy of the page around it keeps the frame from leaving for another site.
 */
import { posix } from 'node:path';
import { Readable } from 'node:stream';
import type { FastifyReply } from 'fastify';
import type { Artifact } from '../../../shared/schemas/items.ts';
import type { ArtifactRow } from '../../store/tables.ts';
import { html, type Html } from '../html.ts';
import { details, notes } from '../parts.ts';
import { PLAIN_TEXT, UPLOAD_POLICY } from './send-upload.ts';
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

/** The frame has no login to fetch a file with, so the page around it opens a relative link. See `browser/report.ts`. */
const LINKS_TO_PARENT = `<script>
addEventListener('click', (event) => {
  const link = event.target.closest?.('a[href]')?.getAttribute('href') ?? '';
  if (event.defaultPrevented || /^([#?/]|[a-z][a-z0-9+.-]*:|$)/i.test(link)) return;
  event.preventDefault();
  parent.postMessage({ link }, '*');
});
</script>`;

/** The oldest Chromium that was seen to obey `Connection-Allowlist`. Nothing else stops a script's use of WebRTC. */
const CLOSED_CHROMIUM = 156;

export function keepsScriptsOffline(userAgent: string = ''): boolean {
  return Number(/Chrome\/(\d+)/.exec(userAgent)?.[1]) >= CLOSED_CHROMIUM;
}

export function reportPage(
  path: string,
  item: number,
  { id, name, commitId }: ArtifactRow,
  artifacts: Artifact[],
  runsScripts: boolean,
): Html {
  const url = `${path}/artifacts/${id}`;
  // Of those with one name, the newest of the report's own commit comes last, and is kept.
  const isAlike = ({ commit }: Artifact): number => Number(commit === (commitId ?? undefined));
  const others = new Map(
    artifacts.toSorted((a, b) => isAlike(a) - isAlike(b)).map((one) => [posix.basename(one.name), one.id]),
  );
  const links = [...others].map(
    ([file, other]) => html`<li><a href="${path}/artifacts/${other}" data-file="${file}">${file}</a></li>`,
  );
  return html`${subpageHeading(path, item, name)}
    ${notes(
      'An upload, which can load nothing and cannot act as you. Type no key into it.',
      !runsScripts &&
        html`Its scripts are off, since this browser would let them send out what it holds.
          <a href="${url}?scripts">Run them</a>`,
      html`<a href="${url}?download">Download</a>`,
    )}
    ${
      others.size > 1 &&
      details(
        'files',
        "The item's artifacts",
        html`<ul>
          ${links}
        </ul>`,
      )
    }
    <iframe
      class="report"
      src="${url}?framed"
      sandbox="${runsScripts ? 'allow-scripts' : ''}"
      title="${name}"
    ></iframe>`;
}

/** For a link that was followed in the frame of a report whose scripts are off. */
export function sendFramedRefusal(reply: FastifyReply): FastifyReply {
  return reply
    .header('content-security-policy', "sandbox; default-src 'none'; frame-ancestors 'self'")
    .type(PLAIN_TEXT)
    .send(
      "This frame cannot open that. Choose the file above, among the item's artifacts, or reload the page.",
    );
}

export function sendFramedReport(reply: FastifyReply, bytes: Readable): FastifyReply {
  const isInOwnTab = reply.request.headers['sec-fetch-dest'] === 'document';
  return reply
    .header('content-security-policy', isInOwnTab ? UPLOAD_POLICY : REPORT_POLICY)
    .header('connection-allowlist', '()')
    .header('x-dns-prefetch-control', 'off')
    .type('text/html; charset=utf-8')
    .send(Readable.from(withScripts(bytes), { objectMode: false }));
}

/** The scripts follow the doctype, since a browser ignores a doctype that comes after an element. */
async function* withScripts(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let isFirst = true;
  for await (const chunk of chunks) {
    const start = chunk.toString('latin1', 0, 4096);
    const isUtf16 = /^(\xff\xfe|\xfe\xff)/.test(start);
    if (!isFirst || isUtf16) yield chunk;
    else {
      const at = /^[^]*?<!doctype[^>]*>|^\xef\xbb\xbf/i.exec(start)?.[0].length ?? 0;
      yield Buffer.concat([
        chunk.subarray(0, at),
        Buffer.from(STORAGE_IN_MEMORY + LINKS_TO_PARENT),
        chunk.subarray(at),
      ]);
    }
    isFirst = false;
  }
}
