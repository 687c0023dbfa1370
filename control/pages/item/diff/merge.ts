import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { ItemParams } from '../../../../shared/api/item-routes.ts';
import { hasEnded } from '../../../../shared/claims/status.ts';
import { Refusal } from '../../../../shared/errors.ts';
import { mergeText } from '../../../../shared/evidence/review.ts';
import type { PullRequest } from '../../../../shared/schemas/items.ts';
import { itemPagePath } from '../../../page-paths.ts';
import type { Services } from '../../../services.ts';
import { html, type Content, type Html } from '../../html.ts';
import { redirectWithNotice } from '../../notice.ts';
import { form } from '../../parts.ts';
import { visitorOf } from '../../visitor.ts';
import { ITEM_ROUTE, type ItemView } from '../view.ts';
import { isSeen, looksOf, sincePath, type ShownLook } from './looks.ts';

const Fields = z.object({ heads: z.string(), method: z.string().optional(), reason: z.string().optional() });

/** Who merged what, and what a merge of several repositories has left. */
export async function mergeRecord(view: ItemView): Promise<Content> {
  const looks = await looksOf(view);
  const done = (view.item.merges ?? []).filter((merge) => looks.some(({ head }) => head === merge.head));
  const left = openPulls(view).map(({ repository }) => repository);
  return [
    done.map((merge) => html`<p class="merge-record">${mergeText(merge)}</p>`),
    done.length > 0 &&
      left.length > 0 &&
      html`<p class="merge-record bad">Not merged yet: ${left.join(', ')}.</p>`,
  ];
}

export async function mergeAction(view: ItemView): Promise<Content> {
  const { visitor, item, path } = view;
  const mayMerge = visitor.permissions.includes('pulls.merge') && item.state !== 'closed';
  if (!mayMerge || openPulls(view).length === 0 || !item.claims.every(hasEnded)) return undefined;
  const looks = await looksOf(view);
  if (looks.every(isSeen)) return mergeForm(view, looks);
  const style = item.verdict === 'pass' ? 'button primary' : 'button';
  return html`<a class="${style}" href="${sincePath(path, looks)}">Review the new commits</a>`;
}

function openPulls({ item }: ItemView): PullRequest[] {
  return item.pullRequests.filter(({ state }) => state === 'open');
}

function mergeForm(view: ItemView, looks: ShownLook[]): Html {
  const { visitor, item, path, query } = view;
  const open = openPulls(view);
  const heads = new URLSearchParams(
    looks.map(({ repository, shown }): [string, string] => [repository, shown]),
  );
  const targets = open.map(
    ({ repository, head, base }) =>
      `${head.slice(0, 7)} into ${base}${open.length > 1 ? ` of ${repository}` : ''}`,
  );
  const fields = (button: Html): Html =>
    html`<input type="hidden" name="heads" value="${heads.toString()}" />
      <div class="merge-controls">
        ${button} ${methods(open.every(({ url }) => url !== undefined))}
        <span class="notes">${targets.join(', and ')}</span>
      </div>`;
  const wasRefused = query.merge === 'anyway';
  if (item.verdict === 'pass' && !wasRefused)
    return form(visitor, `${path}/merge`, fields(html`<button class="primary">Merge</button>`), 'merge');
  const reason = html`<label for="merge-reason">Why merge anyway?</label>
    <input id="merge-reason" type="text" name="reason" maxlength="2000" required data-draft />`;
  return html`<details id="merge-anyway" class="ask" ${wasRefused && 'open'}>
    <summary class="button">Merge anyway…</summary>
    ${form(visitor, `${path}/merge`, [reason, fields(html`<button class="danger">Merge anyway</button>`)])}
  </details>`;
}

/** A forge that hosts pull requests has its own settings for which methods are allowed. */
function methods(isHosted: boolean): Html {
  return html`<select name="method" aria-label="Merge method">
    ${isHosted && html`<option value="">The repository's method</option>`}
    <option value="merge">Merge commit</option>
    <option value="squash">Squash</option>
    ${isHosted && html`<option value="rebase">Rebase</option>`}
  </select>`;
}

export function addMerge(pages: FastifyInstance, services: Services): void {
  pages.post(`${ITEM_ROUTE}/merge`, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const params = ItemParams.parse(request.params);
    const path = itemPagePath({ factory: visitor.factory.slug, ...params });
    const { heads, method, reason } = Fields.parse(request.body);
    const body = {
      heads: Object.fromEntries(new URLSearchParams(heads)),
      method: method || undefined,
      anyway: reason?.trim() || undefined,
    };
    try {
      const { already } = await visitor.call('POST /v1/items/:item/merge', { params, body });
      return redirectWithNotice(
        reply,
        path,
        already ? 'It is merged already.' : 'Merged.',
        already ? 'pending' : 'good',
      );
    } catch (error) {
      if (!(error instanceof Refusal) || error.status === 401) throw error;
      const back = error.code === 'reason_required' ? `${path}?merge=anyway` : path;
      return redirectWithNotice(reply, back, error.message, 'bad');
    }
  });
}
