/** Files that members give the agent: the field for them, their upload, and how they show. */
import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import { sizeOf } from '../../shared/evidence/outline.ts';
import type { Attachment } from '../../shared/schemas/conversation.ts';
import { FILE_LIMIT } from './form-limits.ts';
import { html, type Content, type Html } from './html.ts';
import type { SentFile } from './multipart.ts';
import type { Visitor } from './visitor.ts';

/** It must follow the form's text. See `multipart.ts`. */
export function filesField(id: string): Html {
  return html`<div class="files">
    <label for="${id}">Attach files, of up to ${FILE_LIMIT} each</label>
    <input id="${id}" type="file" name="files" multiple />
  </div>`;
}

/** Returns the attachments' ids. */
export async function attach(visitor: Visitor, item: number, files: SentFile[]): Promise<string[]> {
  const ids: string[] = [];
  for (const { name, size, chunks } of files) {
    const digest = chunks.reduce((hash, chunk) => hash.update(chunk), createHash('sha256')).digest('hex');
    const { id } = await visitor.call('POST /v1/items/:item/attachments', {
      params: { item },
      query: { name },
      body: Object.assign(Readable.from(chunks), { headers: { 'content-length': String(size) } }),
      identity: [item, name, digest],
    });
    ids.push(id);
  }
  return ids;
}

/** `path` is that of the item's page. */
export function attachmentList(path: string, attachments: Attachment[] = []): Content {
  const entries = attachments.map(({ id, name, mediaType, bytes }) => {
    const url = `${path}/attachments/${id}`;
    const picture = mediaType.startsWith('image/') && html`<img src="${url}" alt="" loading="lazy" />`;
    return html`<li><a href="${url}">${picture}${name}</a> <span class="notes">${sizeOf(bytes)}</span></li>`;
  });
  return (
    entries.length > 0 &&
    html`<ul class="attachments" aria-label="Attachments">
      ${entries}
    </ul>`
  );
}
