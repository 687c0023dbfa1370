import { amountOf, unpushedWorkOf } from '../../../../shared/evidence/outline.ts';
import type { Claim } from '../../../../shared/schemas/claims.ts';
import type { Item, Patch } from '../../../../shared/schemas/items.ts';
import { html, type Content, type Html } from '../../html.ts';
import { notes } from '../../parts.ts';
import { claimNumber, type ItemView } from '../view.ts';

/** For the top of the item's page. */
export function unpushedNotes({ item, path }: ItemView): Content {
  return [
    unpushedWorkOf(item).map(
      (patch) =>
        html`<div class="caution unpushed">
          ${unpushedLink(path, patch)}: ${amountOf(patch)}, which no check has seen.
          ${checkoutNote(item, patch)}
        </div>`,
    ),
    item.claims.map((claim) => keptFolderNote(item, claim)),
  ];
}

export function unpushedLink(path: string, patch: Patch): Html {
  return html`<a href="${patchPath(path, patch, 'unpushed')}">Unpushed work in ${patch.repository}</a>`;
}

/** The diff is at `unpushed`, and the text for `git apply` at `patch`. */
export function patchPath(path: string, { claim, repository }: Patch, page: 'unpushed' | 'patch'): string {
  return `${path}/claims/${claim}/${page}?repository=${encodeURIComponent(repository)}`;
}

export function checkoutNote(item: Item, patch: Patch): Html {
  return notes(html`To take it over: ${command('checkout', item, patch)}`);
}

export function patchNote(item: Item, patch: Patch): Html {
  return notes(
    html`To print it: ${command('patch', item, patch, ` --claim ${claimNumber(item, patch.claim)}`)}`,
  );
}

function command(name: string, item: Item, { repository }: Patch, more = ''): Html {
  const which = repository === item.repository ? '' : ` --repo ${repository}`;
  return html`<code class="command">outerlayer work ${name} --item ${item.item}${more}${which}</code>`;
}

export function keptFolderNote(item: Item, { id, host, keptFolder }: Claim): Content {
  return (
    keptFolder !== undefined &&
    html`<p class="caution unpushed">
      No checkpoint could hold all of claim ${claimNumber(item, id)}. Its checkouts are on ${host}, in
      <code class="command">${keptFolder}</code>
    </p>`
  );
}
