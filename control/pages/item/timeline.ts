import type { Claim } from '../../../shared/schemas/claims.ts';
import { html, type Content, type Html } from '../html.ts';
import { badge, notes, nothing, prose, time } from '../parts.ts';
import type { ItemView } from './view.ts';

export async function timelineTab(view: ItemView): Promise<Content> {
  const { claims } = view.item;
  if (claims.length === 0) return nothing('Nobody has asked for a build yet.');
  return (await Promise.all(claims.map((claim, at) => claimCard(view, claim, at + 1)))).toReversed();
}

async function claimCard(
  { visitor, path, item: { patches = [] } }: ItemView,
  claim: Claim,
  ordinal: number,
): Promise<Html> {
  const { id, item, queue, status, code, reason, waitingFor, requestedBy, host, isolation } = claim;
  const { logs } = await visitor.call('GET /v1/items/:item/claims/:claim/logs', {
    params: { item, claim: id },
  });
  const links = logs.map(
    ({ name }) => html`<a href="${path}/claims/${id}/logs/${encodeURIComponent(name)}">${name}</a>`,
  );
  const saved = patches
    .filter((patch) => patch.claim === id)
    .map(
      ({ repository }) =>
        html`<a href="${path}/claims/${id}/patch?repository=${encodeURIComponent(repository)}"
          >Unpushed work in ${repository}</a
        >`,
    );
  return html`<article class="card">
    <h2>Claim ${ordinal}: ${queue} ${badge(status)}</h2>
    ${prose(waitingFor ?? reason)}
    ${notes(time(claim.createdAt), `for ${requestedBy}`, host && `on ${host}`, isolation, code, html`<code>${claim.workflowId}</code>`)}
    <table class="stages">
      ${stageRows(claim)}
    </table>
    ${notes(...links, ...saved)}
  </article>`;
}

/** A stage lasts until the next begins. The bars are SVG, since the pages allow no inline style. */
function stageRows({ stages, createdAt, endedAt }: Claim): Html[] {
  const start = Date.parse(createdAt);
  const total = Math.max(1, (endedAt === undefined ? Date.now() : Date.parse(endedAt)) - start);
  // A stage's time is from the runner's clock, which can differ from ours.
  const offsetOf = (at: string): number => Math.min(total, Math.max(0, Date.parse(at) - start));
  const all = [{ name: 'waiting for a runner', at: createdAt }, ...stages];
  const percent = (ms: number): string => `${((100 * ms) / total).toFixed(2)}%`;
  return all.map(({ name, at }, index) => {
    const following = all[index + 1];
    const ms = Math.max(0, (following ? offsetOf(following.at) : total) - offsetOf(at));
    return html`<tr>
      <th scope="row">${name}</th>
      <td>${duration(ms)}</td>
      <td>
        <svg aria-hidden="true">
          <rect x="${percent(offsetOf(at))}" width="${percent(ms)}" height="100%" />
        </svg>
      </td>
    </tr>`;
  });
}

function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
