import type { ArtifactRow } from '../../store/tables.ts';
import { html, type Content } from '../html.ts';
import { notes } from '../parts.ts';
import { PART_BYTES, readPart, type LogFile } from './log/read.ts';
import { coloured } from './log/terminal.ts';
import { subpageHeading } from './view.ts';

/** A text as a terminal would show it, a part at a time. */
export async function textPage(
  path: string,
  item: number,
  { name }: ArtifactRow,
  file: LogFile,
  from: number,
): Promise<Content> {
  const { text, unfinished, before, start, end } = await readPart(file, from);
  return [
    subpageHeading(path, item, name),
    notes(
      start > 0 && html`<a href="?">Start</a>`,
      html`<a href="?raw">Plain text</a>`,
      html`<a href="?download">Download</a>`,
    ),
    html`<pre id="text" class="output">${coloured(text + unfinished, { before })}</pre>`,
    from + PART_BYTES < file.bytes && html`<p><a href="?from=${end}">Later lines</a></p>`,
  ];
}
