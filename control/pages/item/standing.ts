/** What holds for an item whatever its verdict, and belongs at the top of its page. */
import { counted } from '../../../shared/text.ts';
import { html, type Content } from '../html.ts';
import { time } from '../parts.ts';
import { resumeButton } from './forms.ts';
import type { ItemView } from './view.ts';

export function pausedNote(view: ItemView): Content {
  const { paused, closed } = view.item;
  return (
    paused &&
    !closed &&
    html`<div id="paused" class="caution standing">
      <div><b>Paused</b> by ${paused.by}, ${time(paused.at)}. No automation starts an agent.</div>
      ${resumeButton(view)}
    </div>`
  );
}

/** The comments that asked for an agent, and start none. */
export function heldCommentsNote({ item, comments }: ItemView): Content {
  const held = comments.flatMap(({ id, delivery }) =>
    delivery?.state === 'held' ? { id, ...delivery } : [],
  );
  const last = held.at(-1);
  return (
    last &&
    item.state === 'open' &&
    html`<p id="held" class="caution">
      <a href="#comment-${last.id}">${counted(held.length, 'comment waits', 'comments wait')}</a> for an
      agent. ${last.reason}
    </p>`
  );
}
