import { lineLabel } from '../../../../shared/evidence/review.ts';
import type { Comment } from '../../../../shared/schemas/items.ts';
import type { CommentLine, Diff, Side } from '../../../../shared/schemas/review.ts';
import { attachmentList } from '../../attachments.ts';
import { html, type Content, type Html } from '../../html.ts';
import { markdown } from '../../markdown.ts';
import { badge, form, notes, time } from '../../parts.ts';
import { deliveryNote } from '../delivery.ts';
import { visible } from './code.ts';
import type { Row } from './rows.ts';
import { searchOf, type FileView, type PartQuery } from './view.ts';

export interface Thread {
  name: string;
  line: CommentLine;
  comments: Comment[];
}

export function threadsOf({ comments, diff, file }: FileView): Thread[] {
  const threads = new Map<string, Thread>();
  for (const comment of comments) {
    const { line, thread: name } = comment;
    if (line?.repository !== diff.repository || ![file.path, file.oldPath].includes(line.path)) continue;
    const key = JSON.stringify([name, line.side, line.current ?? line.number]);
    threads.set(key, { name, line, comments: [...(threads.get(key)?.comments ?? []), comment] });
  }
  return [...threads.values()];
}

/** The row that a thread is on. A line that has changed has one only in the diff since the comment's head. */
export function rowOf({ line }: Thread, rows: Row[], { head, since }: Diff): Row | undefined {
  const isSame = (text: string): boolean =>
    text === line.text || (line.text.endsWith('…') && text.startsWith(line.text.slice(0, -1)));
  const rowAt = (side: Side, number: number | null): Row | undefined =>
    rows.find(({ numbers, text }) => numbers[side] === number && isSame(text));
  return (
    rowAt(line.side, line.head === head ? line.number : line.current) ??
    (line.head === since && line.side === 'new' ? rowAt('old', line.number) : undefined)
  );
}

/** `reply` is the button for an answer. A thread that stands away from its line quotes that. */
export function threadBlock(
  { path }: FileView,
  { name, line, comments }: Thread,
  reply: Content,
  place: 'beside' | 'apart',
): Html {
  const entries = comments.map((comment) => {
    const { author, authorKind, body, attachments, createdAt } = comment;
    const about = notes(
      html`<b>${author}</b>`,
      authorKind === 'item' && 'the build',
      time(createdAt),
      deliveryNote(comment),
    );
    return html`<div>${about}${markdown(body)}${attachmentList(path, attachments)}</div>`;
  });
  return html`<div class="line-thread" data-at="thread:${name}">
    ${(place === 'apart' || line.current === null) && lineExcerpt(line)} ${entries} ${reply}
  </div>`;
}

/** The file, number and text of the line that a comment is on. */
export function lineExcerpt(line: CommentLine | undefined): Content {
  return (
    line &&
    html`<div class="line-excerpt">
      <div>${visible(lineLabel(line))} ${line.current === null && badge('outdated')}</div>
      <code>${visible(line.text)}</code>
    </div>`
  );
}

/** Where the browser shows each draft whose line is not on the page. See `browser/line-drafts.ts`. */
export function strayDrafts(view: Pick<FileView, 'visitor' | 'path'>): Content {
  return (
    view.visitor.permissions.includes('comments.write') &&
    html`<div id="stray-drafts" data-keep="" data-item="${view.path}">
      <template>${commentForm(view, {})}</template>
    </div>`
  );
}

export function commentForm(
  { visitor, path }: Pick<FileView, 'visitor' | 'path'>,
  query: Partial<PartQuery>,
): Html {
  const { at, ...place } = query;
  const fields = html`<input type="hidden" name="at" value="${at}" />
    <textarea name="body" rows="3" maxlength="65536" required aria-label="Comment on this line"></textarea>
    <div class="actions">
      <button>Comment</button>
      <button name="amend" value="on">Ask the agent</button>
      <button type="button" data-discard hidden>Discard</button>
    </div>`;
  return html`<div class="line-draft" ${at !== undefined && html`id="draft"`}>
    ${form(visitor, `${path}/diff?${searchOf(place).toString()}`, fields)}
  </div>`;
}
