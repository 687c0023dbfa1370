import { filesField } from '../attachments.ts';
import { html, type Content, type Html } from '../html.ts';
import { form } from '../parts.ts';
import type { ItemView } from './view.ts';

interface Composer {
  action: 'comments' | 'answer';
  /** That of its text. */
  id: string;
  label: string;
  rows: number;
  /** What stands between the label and the text: hidden fields, and notes. */
  lead?: Content;
  controls: Content;
}

/** A form for a text and its files. */
export function composer(
  { visitor, path }: ItemView,
  { action, id, label, rows, lead, controls }: Composer,
): Html {
  const fields = html`<div class="composer">
    <label for="${id}">${label}, in Markdown</label>
    ${lead}
    <textarea id="${id}" name="body" rows="${rows}" maxlength="65536" required></textarea>
    <div class="actions">${filesField(`${id}-files`)} ${controls}</div>
  </div>`;
  return form(visitor, `${path}/${action}`, fields, `${id}-form`, 'files');
}
