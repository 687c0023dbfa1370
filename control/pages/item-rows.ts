/** The rows of the work list, which a batch's page has too. */
import { standingOf } from '../../shared/evidence/standing.ts';
import { conflictsText, queueStateText } from '../../shared/evidence/merge-queue.ts';
import type { ListedItem } from '../../shared/schemas/work-list.ts';
import { counted, cut, oneLine } from '../../shared/text.ts';
import { batchPagePath, itemPagePath } from '../page-paths.ts';
import { html, type Html } from './html.ts';
import { badge, notes, time } from './parts.ts';
import type { Visitor } from './visitor.ts';

/** The items of a batch share a title, so there the repository leads. */
export function itemRows(visitor: Visitor, entries: ListedItem[], lead: 'title' | 'repository'): Html {
  return html`<ul id="items" class="card flush rows">
    ${entries.map((entry) => row(visitor, entry, lead))}
  </ul>`;
}

function row({ factory: { slug: factory } }: Visitor, entry: ListedItem, lead: 'title' | 'repository'): Html {
  const {
    item,
    repository,
    accepted,
    createdAt,
    queued,
    behind,
    conflicts,
    question,
    paused,
    priority,
    batch,
    state,
  } = entry;
  const { words, tone, cause } = standingOf(entry);
  const details = notes(
    `#${item}`,
    lead === 'title' && [repository, ' · ', time(createdAt)],
    lead === 'title' && batch && html`<a href="${batchPagePath(factory, batch)}">batch ${batch}</a>`,
    accepted && `${counted(accepted, 'failure')} accepted`,
    behind && `${counted(behind, 'commit')} behind`,
    queued && queueStateText(queued),
    conflicts && conflictsText(conflicts),
  );
  const line = question?.text ?? cause;
  return html`<li id="item-${item}">
    <div>
      <a href="${itemPagePath({ factory, item })}">${entry[lead]}</a> ${details}
      ${line && html`<div class="asks ${tone === 'bad' && 'is-bad'}"><bdi>${cut(oneLine(line), 280)}</bdi></div>`}
    </div>
    <span class="badges">
      ${state === 'open' && priority !== 'normal' && badge(priority)}
      ${paused && badge(`paused by ${paused.by}`)}
      <span class="badge ${tone}">${words}</span>
    </span>
  </li>`;
}
