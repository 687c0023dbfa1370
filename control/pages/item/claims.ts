import { AWAITING_ANSWER } from '../../../shared/claims/reason.ts';
import { costText } from '../../../shared/evidence/sessions.ts';
import type { Claim, StageEntry } from '../../../shared/schemas/claims.ts';
import { STAGES, stepOfTitle } from '../../../shared/stages.ts';
import { html, type Content, type Html } from '../html.ts';
import { badge, notes, prose, time } from '../parts.ts';
import { transcriptLink } from './transcript/names.ts';
import { unpushedLink } from './unpushed/notes.ts';
import { kindOf, logLink, logPath, type ItemView } from './view.ts';

/** Newest first, and only that one unfolded. */
export function claimsSection(view: ItemView): Content {
  const { claims } = view.item;
  return claims.length > 0 && claims.map((claim, at) => claimFold(view, claim, at + 1)).toReversed();
}

function claimFold(view: ItemView, claim: Claim, ordinal: number): Html {
  const { path, item } = view;
  const {
    id,
    agent,
    fresh,
    cancelledBy,
    code,
    reason,
    waitingFor,
    requestedBy,
    host,
    isolation,
    choices,
    cost,
  } = claim;
  const logs = view.logs
    .filter((log) => log.claim === id)
    .map((log) => html`<a href="${logPath(path, log)}">${log.name}</a>`);
  const patches = (item.patches ?? [])
    .filter((patch) => patch.claim === id)
    .map((patch) => unpushedLink(path, patch));
  const transcripts = item.sessions
    .filter((session) => session.claim === id && session.bytes > 0)
    .map((session) => html`<li>${transcriptLink(path, session)}</li>`);
  const builder =
    agent === 'command'
      ? "the team's own command"
      : (agent ?? (choices?.agent && `asked for ${choices.agent}`));
  return html`<details id="claim-${ordinal}" class="card claim" ${ordinal === item.claims.length && 'open'}>
    <summary>
      <b>Claim ${ordinal}: ${kindOf(claim)}</b> ${statusBadge(claim)}
      <span class="notes"
        >${time(claim.createdAt)} for ${requestedBy}${cancelledBy && `, cancelled by ${cancelledBy}`}</span
      >
    </summary>
    ${prose(waitingFor ?? reason)}
    ${notes(host && `on ${host}`, isolation, builder, choices?.model, fresh && 'new session', cost && costText(cost), code, html`<code>${claim.workflowId}</code>`, claim.traceId && html`trace <code>${claim.traceId}</code>`)}
    <table class="stages">
      ${stageRows(view, claim)}
    </table>
    ${
      transcripts.length > 0 &&
      html`<ul class="transcripts">
        ${transcripts}
      </ul>`
    }
    ${notes(...logs, ...patches)}
  </details>`;
}

/** The API files a claim that gave up its slot for a question as cancelled. */
export function statusBadge({ status, code }: Claim): Html {
  return badge(code === AWAITING_ANSWER ? 'asked a question' : status);
}

/** A waterfall. A stage whose end was not reported lasts until the next begins. The bars are SVG, since the pages allow no inline style. */
function stageRows(view: ItemView, { id, stages, createdAt, endedAt, modelSeconds }: Claim): Html[] {
  const start = Date.parse(createdAt);
  const total = Math.max(1, (endedAt === undefined ? Date.now() : Date.parse(endedAt)) - start);
  // A stage's time is from the runner's clock, which can differ from ours.
  const offsetOf = (at: string): number => Math.min(total, Math.max(0, Date.parse(at) - start));
  const all: StageEntry[] = [{ name: 'waiting for a runner', at: createdAt }, ...stages];
  const percent = (ms: number): string => `${((100 * ms) / total).toFixed(2)}%`;
  return all.map(({ name, at, endedAt: own }, index) => {
    const end = own ?? all[index + 1]?.at;
    const ms = Math.max(0, (end ? offsetOf(end) : total) - offsetOf(at));
    const model =
      name === 'command' && modelSeconds && notes(`the model took ${duration(modelSeconds * 1000)}`);
    return html`<tr>
      <th scope="row">${logLink(view, { claim: id, log: logOfStage(name) }, name) ?? name}${model}</th>
      <td>${duration(ms)}</td>
      <td>
        <svg aria-hidden="true">
          <rect x="${percent(offsetOf(at))}" width="${percent(ms)}" height="100%" />
        </svg>
      </td>
    </tr>`;
  });
}

function logOfStage(stage: string): string | undefined {
  const step = stepOfTitle(stage);
  return step && STAGES[step.stage].log(stage);
}

function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${(ms / 1000).toFixed(1)} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
