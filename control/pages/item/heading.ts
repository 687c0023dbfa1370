import { costText } from '../../../shared/evidence/sessions.ts';
import { batchPagePath, factoryPagePath, itemPagePath } from '../../page-paths.ts';
import { html, type Html } from '../html.ts';
import { badge, notes, outsideLink, time } from '../parts.ts';
import { may } from './forms.ts';
import type { ItemView } from './view.ts';

export function heading(view: ItemView): Html {
  const { item, title, state, repository, refactor, issue, createdAt, cost } = view.item;
  const { priority, after = [], autoMerge, batch, schedule } = view.item;
  const factory = view.visitor.factory.slug;
  return html`<div id="heading" class="heading">
    <div class="title">
      <h1><bdi>${title}</bdi> <span class="number">#${item}</span></h1>
      ${may(view, 'items.write') && html`<a class="button" href="${view.path}/edit">Edit</a>`}
    </div>
    ${notes(
      [badge(state), ' ', priority !== 'normal' && [badge(priority), ' '], repository],
      refactor && 'a refactoring',
      issue && outsideLink(issue.url, `issue ${issue.number}`),
      batch && html`<a href="${batchPagePath(factory, batch)}">batch ${batch}</a>`,
      schedule && html`<a href="${factoryPagePath(factory)}/schedules">schedule ${schedule}</a>`,
      ...after.map(
        (one) => html`after <a href="${itemPagePath({ factory, ...one })}">#${one.item}</a> (${one.state})`,
      ),
      autoMerge && `merges by itself, for ${autoMerge.by}`,
      time(createdAt),
      html`<a href="#cost">cost: ${costText(cost)}</a>`,
    )}
  </div>`;
}
