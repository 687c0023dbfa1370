import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Comment, PullRequest } from '../../../shared/schemas/items.ts';
import type { CommentLine } from '../../../shared/schemas/review.ts';
import { counted } from '../../../shared/text.ts';
import { threadOfPull } from '../../items/forge-comments.ts';
import { isMadeThread } from '../../review/line-comments.ts';
import { attachmentList } from '../attachments.ts';
import { NOT_BLANK } from '../fields.ts';
import { html, type Content, type Html } from '../html.ts';
import { markdown } from '../markdown.ts';
import { hidden, notes, outsideLink, time } from '../parts.ts';
import { composer } from './composer.ts';
import { deliveryNote } from './delivery.ts';
import { lineExcerpt } from './diff/threads.ts';
import { fold } from './forms.ts';
import { anchor, type ItemView } from './view.ts';

/** The newest are shown, unless the address asks for all. */
const MAX_SHOWN = 100;

const AUTHOR_KINDS: Record<Comment['authorKind'], string | undefined> = {
  person: undefined,
  item: 'the build',
  ci: 'CI',
  runner: 'a runner',
  system: 'the control plane',
};

export function conversationSection(view: ItemView): Content {
  const { visitor, query, comments: all } = view;
  const shown = query.comments === 'all' ? all : all.slice(-MAX_SHOWN);
  const names = [...new Set(shown.map(({ thread }) => thread))];
  const mayComment = visitor.permissions.includes('comments.write');
  const threads = names.map((name) => {
    const comments = shown.filter(({ thread }) => thread === name);
    const isGeneral = name === 'general';
    return html`<div id="${anchor('thread', name)}">
      ${(names.length > 1 || !isGeneral) && html`<h3>${titleOf(view, name, comments[0]?.line)}</h3>`}
      <div class="card flush">
        ${comments.map((comment, at) => commentEntry(view, comment, comments[at - 1]))}
      </div>
      ${mayComment && !isGeneral && replyFold(view, name)}
    </div>`;
  });
  const thread = html`<label class="thread"
    >Thread <input id="thread" type="text" name="thread" value="general" maxlength="100" ${NOT_BLANK}
  /></label>`;
  return [
    all.length > shown.length &&
      html`<p>
        <a href="?comments=all#conversation">Show ${counted(all.length - shown.length, 'earlier comment')}</a>
      </p>`,
    threads,
    all.length === 0 && notes('No comments.'),
    mayComment && commentForm(view, 'body', 'Your comment', thread),
  ];
}

/** A name that a person gave stands as it is. */
function titleOf(view: ItemView, name: string, line: CommentLine | undefined): Content {
  if (line && isMadeThread(name)) {
    const kind = line.side === 'old' ? 'Removed line' : 'Line';
    return html`${kind} ${line.current ?? line.number} of <bdi>${posix.basename(line.path)}</bdi>`;
  }
  const pull = pullOf(view, name);
  return pull ? ['On the pull request ', outsideLink(pull.url, `${pull.repository}#${pull.number}`)] : name;
}

function pullOf({ item }: ItemView, thread: string): PullRequest | undefined {
  return item.pullRequests.find((pull) => pull.url !== undefined && threadOfPull(pull) === thread);
}

function commentEntry(view: ItemView, comment: Comment, previous: Comment | undefined): Html {
  return html`<div id="comment-${comment.id}" class="entry">
    <div>${commentContent(view, comment, !isDeepStrictEqual(comment.line, previous?.line))}</div>
  </div>`;
}

export function commentContent({ item, path }: ItemView, comment: Comment, quotesLine: boolean): Content {
  const { id, author, authorKind, body, line, attachments, createdAt } = comment;
  const link = html`<a href="#comment-${id}">${time(createdAt)}</a>`;
  return [
    notes(html`<b>${author}</b>`, AUTHOR_KINDS[authorKind], link, deliveryNote(comment, item)),
    quotesLine && lineExcerpt(line),
    markdown(body),
    attachmentList(path, attachments),
  ];
}

function replyFold(view: ItemView, name: string): Html {
  const id = anchor('reply', name);
  const lead = [hidden('thread', name), pullOf(view, name) && notes('It is not copied to the forge.')];
  return fold(id, 'Reply…', commentForm(view, `${id}-body`, 'Your reply', lead));
}

function commentForm(view: ItemView, id: string, label: string, lead: Content): Html {
  const controls = html`<button>Comment</button> <button name="amend" value="on">Ask the agent</button>`;
  return composer(view, { action: 'comments', id, label, rows: 4, lead, controls });
}
