/** The buttons of an item's page. Each is left out where the visitor's key or the item's state rules it out. */
import { hasEnded } from '../../../shared/claims/status.ts';
import { acceptanceText, failuresNamed } from '../../../shared/evidence/acceptance.ts';
import { isTestRow } from '../../../shared/evidence/test-rows.ts';
import type { Permission } from '../../../shared/schemas/accounts.ts';
import type { Row, RowItem, Stage } from '../../../shared/schemas/evidence.ts';
import { html, type Content, type Html } from '../html.ts';
import { form, notes, prose } from '../parts.ts';
import { anchor, type ItemView } from './view.ts';

export type Emphasis = 'primary' | 'plain';

export function buildButton(view: ItemView, emphasis: Emphasis): Content {
  const text = view.item.claims.some(hasEnded) ? 'Build again' : 'Build';
  return may(view, 'builds.request') && post(view, 'builds', button(text, emphasis));
}

export function cancelButton(view: ItemView): Content {
  const isLive = !view.item.claims.every(hasEnded);
  return isLive && may(view, 'items.write') && post(view, 'cancel', button('Cancel', 'plain'));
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

export function closeFold(view: ItemView): Content {
  const fields = [
    notes('This cancels its claims and cannot be undone. Its branches and records stay.'),
    html`<button class="danger">Close the item</button>`,
  ];
  return may(view, 'items.write') && fold('close', 'Close…', post(view, 'close', fields));
}

/**
 * Who accepted a failure, with the way back, or else the form to accept it, where that can be done. `name` is a
 * criterion's id, an item's or the row's own. `place` tells apart the forms for one name.
 */
export function acceptanceControls(
  view: ItemView,
  row: Row,
  { id: name, acceptance }: Row | RowItem,
  place: string = row.id,
): Content {
  const { item } = view;
  const id = anchor('accept', `${place}:${name}`);
  const isCriterion = item.criteria.some((criterion) => criterion.id === name);
  const what = name === row.id ? 'row' : isCriterion ? 'criterion' : isTestRow(row.id) ? 'test' : 'change';
  const named = [hidden('criterion', name), hidden('what', what)];
  const mayDecide = item.state === 'open' && may(view, 'items.write');
  if (acceptance) {
    const withdraw = html`<button class="plain">
      Withdraw<span class="unseen"> the acceptance of ${name}</span>
    </button>`;
    return html`<div class="acceptance">
      ${prose(acceptanceText(acceptance))}
      ${mayDecide && post(view, 'withdrawals', [named, withdraw], `${id}-withdraw`)}
    </div>`;
  }
  if (!mayDecide || row.state !== 'fail' || failuresNamed([row], name).length === 0) return undefined;
  const fields = html`${named}${hidden('heads', new URLSearchParams(item.heads).toString())}
    <label for="${id}-reason">Why is this ${what} acceptable as it is?</label>
    <input id="${id}-reason" type="text" name="reason" maxlength="1000" required data-draft />
    <button>Accept</button>`;
  const summary = html`Accept the ${what}<span class="unseen"> ${name}</span>…`;
  return fold(id, summary, post(view, 'acceptances', fields, `${id}-form`));
}

function may({ visitor, item }: ItemView, permission: Permission): boolean {
  return item.state !== 'closed' && visitor.permissions.includes(permission);
}

function post({ visitor, path }: ItemView, action: string, fields: Content, id = `form-${action}`): Html {
  return form(visitor, `${path}/${action}`, fields, id);
}

function button(text: string, emphasis: Emphasis): Html {
  return html`<button class="${emphasis}">${text}</button>`;
}

function hidden(name: string, value: string): Html {
  return html`<input type="hidden" name="${name}" value="${value}" />`;
}

function fold(id: string, summary: Content, content: Html): Html {
  return html`<details id="${id}" class="ask">
    <summary class="button">${summary}</summary>
    ${content}
  </details>`;
}
