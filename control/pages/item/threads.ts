import { z } from 'zod';
import type { Comment } from '../../../shared/schemas/items.ts';
import { html, type Content, type Html } from '../html.ts';
import { form, nextPage, notes, nothing, prose, time } from '../parts.ts';
import type { ItemView } from './view.ts';

const AUTHOR_KINDS: Record<Comment['authorKind'], string | undefined> = {
  person: undefined,
  item: 'the build',
  ci: 'CI',
  runner: 'a runner',
  system: 'the control plane',
};

const Fields = z.object({ body: z.string(), thread: z.string(), amend: z.string().optional() });

export async function threadsTab({ visitor, item: { item }, path, after }: ItemView): Promise<Content> {
  const { entries, next } = await visitor.call('GET /v1/items/:item/comments', {
    params: { item },
    query: { limit: 200, after },
  });
  const threads = [...new Set(entries.map(({ thread }) => thread))].map(
    (name) =>
      html`<h2>${name}</h2>
        <div class="card flush">${entries.filter(({ thread }) => thread === name).map(commentEntry)}</div>`,
  );
  return [
    threads.length > 0 ? threads : nothing('No comments.'),
    nextPage(next, 'Later comments', { tab: 'threads' }),
    visitor.permissions.includes('comments.write') && form(visitor, `${path}/comments`, commentFields()),
  ];
}

/** The API's body for what the form sent. A browser sends each line break as CRLF. */
export function commentOf(sent: unknown): object {
  const { body, thread, amend } = Fields.parse(sent);
  return { body: body.replaceAll('\r\n', '\n'), thread, amend: amend !== undefined };
}

function commentEntry({ author, authorKind, body, createdAt }: Comment): Html {
  return html`<div class="entry">
    <div>${notes(html`<b>${author}</b>`, AUTHOR_KINDS[authorKind], time(createdAt))}${prose(body)}</div>
  </div>`;
}

function commentFields(): Html {
  return html`<div class="card">
    <label for="body">Comment</label>
    <textarea id="body" name="body" rows="4" maxlength="65536" required></textarea>
    <div class="controls">
      <label>Thread <input name="thread" value="general" maxlength="100" required /></label>
      <label><input type="checkbox" name="amend" checked /> Ask an agent to answer</label>
      <button class="primary">Post</button>
    </div>
  </div>`;
}
