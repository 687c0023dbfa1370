/** The buttons of an item's page. Each is left out where the visitor's key or the item's state rules it out. */
import { hasEnded } from '../../../shared/claims/status.ts';
import type { Permission } from '../../../shared/schemas/accounts.ts';
import type { Stage } from '../../../shared/schemas/evidence.ts';
import { NOT_BLANK } from '../fields.ts';
import { html, type Content, type Html } from '../html.ts';
import { form, hidden, notes } from '../parts.ts';
import type { ItemView } from './view.ts';

export type Emphasis = 'primary' | 'plain';

export function buildButton(view: ItemView, emphasis: Emphasis): Content {
  if (!may(view, 'builds.request')) return undefined;
  if (view.item.state !== 'merged')
    return post(view, 'builds', button(view.item.claims.some(hasEnded) ? 'Build again' : 'Build', emphasis));
  const fields = [
    notes('This item is merged. An agent would start new work, which needs a merge of its own.'),
    html`<button name="afterMerge" value="on">Start a new build</button>`,
  ];
  return fold('build-again', 'Build again…', post(view, 'builds', fields, 'form-build-again'));
}

/** Only where an agent would otherwise go on with a session. */
export function freshBuildButton(view: ItemView): Content {
  const { sessions, claims, state } = view.item;
  const isOffered = state === 'open' && claims.every(hasEnded) && sessions.some(({ agent }) => agent);
  const fields = [hidden('fresh', 'true'), button('Build with a new session', 'plain')];
  return isOffered && may(view, 'builds.request') && post(view, 'builds', fields, 'form-fresh-build');
}

export function pauseButton(view: ItemView): Content {
  const { paused, state } = view.item;
  return (
    !paused && state === 'open' && may(view, 'items.write') && post(view, 'pause', button('Pause', 'plain'))
  );
}

export function resumeButton(view: ItemView): Content {
  return may(view, 'items.write') && post(view, 'resume', button('Resume', 'plain'));
}

export function cancelButton(view: ItemView): Content {
  const { claims, queued, question } = view.item;
  const isLive = queued !== undefined || question !== undefined || !claims.every(hasEnded);
  return (
    isLive &&
    may(view, 'items.write') &&
    post(view, 'cancel', button(queued ? 'Take it out of the queue' : 'Cancel', 'plain'))
  );
}

/** `failing` names the rows that the agent is to put right. */
export function fixButton(view: ItemView, failing: string[]): Content {
  const fields = [hidden('failing', failing.join(', ')), button('Ask the agent to fix it', 'primary')];
  return may(view, 'amends.request') && post(view, 'amends', fields);
}

/** `place` tells apart the buttons for one stage. */
export function rerunButton(view: ItemView, stage: Stage, emphasis: Emphasis, place: string): Content {
  const fields = [hidden('stage', stage), button(`Rerun the ${stage}`, emphasis)];
  const hasChange = view.item.pullRequests.some(({ state }) => state === 'open');
  return hasChange && may(view, 'items.write') && post(view, 'reruns', fields, `rerun-${place}-${stage}`);
}

export function updateButton(view: ItemView): Content {
  const { pullRequests, claims } = view.item;
  const isOffered = pullRequests.some(({ behind }) => behind) && claims.every(hasEnded);
  return isOffered && may(view, 'items.write') && post(view, 'update', button('Update the branch', 'plain'));
}

export function closeFold(view: ItemView): Content {
  const fields = [
    notes('This cancels its claims and cannot be undone. Its branches and records stay.'),
    html`<button class="danger">Close the item</button>`,
  ];
  return may(view, 'items.write') && fold('close', 'Close…', post(view, 'close', fields));
}

export function may({ visitor, item }: ItemView, permission: Permission): boolean {
  return !item.closed && visitor.permissions.includes(permission);
}

export function post(
  { visitor, path }: ItemView,
  action: string,
  fields: Content,
  id = `form-${action}`,
): Html {
  return form(visitor, `${path}/${action}`, fields, id);
}

function button(text: string, emphasis: Emphasis): Html {
  return html`<button class="${emphasis}">${text}</button>`;
}

/** The browser refuses a blank reason, with or without scripts. */
export function reasonField(id: string, label: string, maxLength: number): Html {
  return html`<label for="${id}">${label}</label>
    <input
      id="${id}"
      type="text"
      name="reason"
      maxlength="${maxLength}"
      ${NOT_BLANK}
      aria-errormessage="${id}-blank"
    />
    <div id="${id}-blank" class="bad if-invalid">Type a reason. Spaces alone are none.</div>`;
}

export function fold(id: string, summary: Content, content: Html, isOpen = false): Html {
  return html`<details id="${id}" class="ask" ${isOpen && 'open'}>
    <summary class="button">${summary}</summary>
    ${content}
  </details>`;
}
