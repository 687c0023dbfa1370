/** What holds for an item whatever its verdict, and belongs at the top of its page. */
import { whyBlocked } from '../../../shared/evidence/standing.ts';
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

/** Why it is not built, or not merged, with nobody watching. */
export function backlogNotes({ item: { state, after = [], notAutoMerged } }: ItemView): Content {
  const causes = [whyBlocked(after), notAutoMerged && `It does not merge by itself. ${notAutoMerged}`];
  return state === 'open' && causes.map((cause) => cause && html`<p class="caution">${cause}</p>`);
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
