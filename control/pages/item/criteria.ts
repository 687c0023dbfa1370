import { acceptanceText } from '../../../shared/evidence/acceptance.ts';
import { STAGES } from '../../../shared/stages.ts';
import { cut } from '../../../shared/text.ts';
import { html, type Content, type Html } from '../html.ts';
import { markdown } from '../markdown.ts';
import { badge, notes } from '../parts.ts';
import { acceptanceControls } from './acceptance.ts';
import { artifactFigure } from './artifacts.ts';
import { evidenceByCriterion, type CriterionEvidence, type Ruling } from './rulings.ts';
import { anchor, claimNumber, logLink, type ItemView } from './view.ts';

/** The preview of a text is a read, so the criteria past this many get none. */
const MAX_PREVIEWED = 30;
const MAX_TESTS = 6;

/** Each criterion beside its ruling, its tests and its proof. */
export async function criteriaSection(view: ItemView): Promise<Content> {
  const all = evidenceByCriterion(view.item);
  if (all.length === 0)
    return notes(html`No criteria. Record them with <code>outerlayer emit criteria</code>.`);
  const previewed = new Set(all.filter(({ artifacts }) => artifacts.length > 0).slice(0, MAX_PREVIEWED));
  const entries = await Promise.all(all.map((one) => criterionEntry(view, one, previewed.has(one))));
  const states = all.map(({ state }) => state);
  const tally = [...new Set(states)].map(
    (state) => `${states.filter((one) => one === state).length} ${state}`,
  );
  return [
    notes(...tally),
    view.item.criteriaByAgent &&
      html`<p class="caution">The agent wrote the criteria that it is judged by.</p>`,
    html`<div id="criteria-list" class="card flush">${entries}</div>`,
  ];
}

async function criterionEntry(
  view: ItemView,
  evidence: CriterionEvidence,
  hasPreview: boolean,
): Promise<Html> {
  const { criterion, state, rulings, proof, artifacts } = evidence;
  const figures = await Promise.all(artifacts.map((artifact) => artifactFigure(view, artifact, hasPreview)));
  const hasProof = proof !== undefined || artifacts.length > 0;
  return html`<article id="${anchor('criterion', criterion.id)}" class="criterion">
    <div>
      <h3>${badge(state)} ${criterion.id}</h3>
      ${markdown(criterion.text)}
    </div>
    <div class="${hasProof ? '' : 'wide'}">
      <h4>Ruling</h4>
      ${rulings.map((one) => rulingEntry(view, one))}
      ${rulings.length === 0 && notes('No check has ruled on it.')} ${testList(evidence)}
    </div>
    ${
      hasProof &&
      html`<div>
        <h4>Proof${criterion.proof && `: ${criterion.proof}`}</h4>
        ${proof && proof.state !== 'pass' && html`<div>${badge(proof.state)} ${proof.reason} ${proofsLog(view)}</div>`}
        ${figures}
      </div>`
    }
  </article>`;
}

/** Where a reader finds why a proof is missing. */
function proofsLog(view: ItemView): Content {
  const log = view.logs.findLast(({ name }) => name === 'proofs.log');
  return log && logLink(view, { claim: log.claim, log: log.name }, 'Log of the proofs');
}

function rulingEntry(view: ItemView, { row, ruling, isCurrent }: Ruling): Html {
  const { id, result, title, reason, carriedFrom } = ruling;
  const carried = carriedFrom !== undefined && { claim: carriedFrom, log: STAGES.judge.log() };
  const source = carried || (!isCurrent && row.earlier) || row;
  const claim = claimNumber(view.item, source.claim);
  return html`<div id="${anchor('ruling', `${row.id}:${id}`)}" class="ruling ${!isCurrent && 'stale'}">
    ${isCurrent ? badge(result) : [badge('out of date'), html` <b>Was: ${result}.</b>`]}
    <span class="prose">${[title, reason].filter(Boolean).join(': ')}</span>
    ${notes(
      `By ${row.id}${claim > 0 ? ` in claim ${claim}` : ''}`,
      isCurrent && carried && 'carried over, since the criterion and its tests are unchanged',
      !isCurrent && 'before the branch, the criteria or the check changed',
      row.reportedByBuild && 'reported by the build',
      logLink(view, source, 'Log'),
    )}
    ${isCurrent && result !== 'pass' && acceptanceControls(view, row, ruling)}
  </div>`;
}

function testList({ cited, tests }: CriterionEvidence): Content {
  const entries = [
    ...cited.map((file) => html`<code>${file}</code>`),
    ...tests
      .slice(0, MAX_TESTS)
      .map(({ id, result, reason, acceptance }) => [
        badge(result),
        html` <code>${id}</code>`,
        reason && notes(cut(reason, 200)),
        acceptance && notes(acceptanceText(acceptance)),
      ]),
    ...(tests.length > MAX_TESTS ? [html`<a href="#checks">${tests.length - MAX_TESTS} more</a>`] : []),
  ];
  return (
    entries.length > 0 &&
    html`<h4>Tests</h4>
      <ul class="tests">
        ${entries.map((entry) => html`<li>${entry}</li>`)}
      </ul>`
  );
}
