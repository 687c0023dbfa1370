import { BRANCH_STATES } from '../../../shared/evidence/outline.ts';
import type { PullRequest } from '../../../shared/schemas/items.ts';
import { attachmentList } from '../attachments.ts';
import { html, type Content, type Html } from '../html.ts';
import { markdown } from '../markdown.ts';
import { badge, notes, outsideLink } from '../parts.ts';
import type { ItemView } from './view.ts';

/** What was asked for, and then what each pull request says that it does. */
export async function descriptionSection({ visitor, item, path }: ItemView): Promise<Content> {
  const { pullRequests } = await visitor.call('GET /v1/items/:item/pull-requests', {
    params: { item: item.item },
  });
  const files = attachmentList(
    path,
    item.attachments?.filter(({ comment }) => comment === undefined),
  );
  const request =
    (item.body !== '' || files) &&
    html`<div class="entry"><div>${notes('The request')}${markdown(item.body)}${files}</div></div>`;
  const pulls = pullRequests.map((pull) => pullRequestEntry(pull, pull.body === item.body ? '' : pull.body));
  return (request || pulls.length > 0) && html`<div class="card flush">${request}${pulls}</div>`;
}

function pullRequestEntry(pull: PullRequest, body: string): Html {
  const { repository, number, state, title, url, branch, base, head } = pull;
  return html`<div class="entry">
    <div>
      <b>${title}</b> ${badge(url ? state : BRANCH_STATES[state])}
      ${notes(
        url ? outsideLink(url, `${repository}#${number}`) : repository,
        html`<code>${branch}</code> at <code>${head.slice(0, 7)}</code>, into <code>${base}</code>`,
      )}
      ${markdown(body)}
    </div>
  </div>`;
}
