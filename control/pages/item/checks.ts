import { BUILD_OUTCOME } from '../../../shared/evidence/build-outcome.ts';
import { foldForgeChecks } from '../../../shared/evidence/forge-checks.ts';
import { isFailing } from '../../../shared/evidence/mutants.ts';
import { ON_BASE_TOO, WORST_FIRST } from '../../../shared/evidence/outline.ts';
import { isNoteworthy, isTestRow } from '../../../shared/evidence/test-rows.ts';
import { MAX_CHECK_ITEMS, Stage, type Row, type RowItem } from '../../../shared/schemas/evidence.ts';
import type { ForgeCheck, Item } from '../../../shared/schemas/items.ts';
import { counted } from '../../../shared/text.ts';
import { stepOfTitle } from '../../../shared/stages.ts';
import { html, type Content, type Html } from '../html.ts';
import { markdown } from '../markdown.ts';
import { badge, details, notes, outsideLink, prose } from '../parts.ts';
import { acceptanceControls } from './acceptance.ts';
import { rerunButton } from './forms.ts';
import { beforeAndAfter } from './mutants.ts';
import { neverRan } from './not-run.ts';
import { anchor, claimNumber, logLink, type ItemView } from './view.ts';

/** The rest of a row's failing items are folded. */
const MAX_ITEMS_SHOWN = 10;

export function checksSection(view: ItemView): Content {
  const { rows, pullRequests, findings } = view.item;
  const entries = [
    ...WORST_FIRST.flatMap((state) => rows.filter((row) => row.state === state)).map((row) =>
      rowEntry(view, row),
    ),
    ...forgeEntries(pullRequests.flatMap(({ checks = [] }) => checks)),
  ];
  return [
    entries.length > 0
      ? html`<div id="rows" class="card flush">${entries}</div>`
      : notes('No check applies.'),
    html`<div id="reruns" class="actions">
      ${stagesOf(view.item).map((stage) => rerunButton(view, stage, 'plain', 'checks'))}
    </div>`,
    findings.length > 0 &&
      html`<h3 id="findings">Findings, which are no part of the verdict</h3>
        <div class="card flush">${findings.map(findingEntry)}</div>`,
  ];
}

/** The id of the element that best explains a failing row. */
export function rowPlace({ item }: ItemView, { id, items = [] }: Row): string {
  if (id.startsWith('proof:')) return anchor('criterion', id.slice('proof:'.length));
  const failing = new Set(items.filter(({ result }) => result === 'fail').map((one) => one.id));
  const criterion = item.criteria.find((one) => failing.has(one.id));
  return criterion ? anchor('criterion', criterion.id) : anchor('row', id);
}

export function entry(state: string, content: Content, id?: string): Html {
  return html`<div class="entry" ${id && html`id="${id}"`}>
    <div class="state">${badge(state)}</div>
    <div>${content}</div>
  </div>`;
}

function forgeEntries(checks: ForgeCheck[]): Html[] {
  const { shown, rest, summary } = foldForgeChecks(checks);
  const note = notes('On the forge, and no part of the verdict');
  const entries = shown.map(({ name, state }) => entry(state, [name, note]));
  if (rest.length === 0) return entries;
  const folded = rest.map(({ name, state }) => entry(state, name));
  const fold = details('forge-checks', summary, folded);
  return [
    ...entries,
    entry(rest.some(({ state }) => state === 'waiting') ? 'waiting' : 'pass', [fold, note]),
  ];
}

/** The stages that have run for the item, or that a failing row needs. */
function stagesOf({ claims, rows }: Item): Stage[] {
  const ran = new Set(claims.flatMap(({ stages }) => stages.map(({ name }) => stepOfTitle(name)?.stage)));
  return Stage.options.filter((stage) => ran.has(stage) || rows.some((row) => row.stage === stage));
}

function rowEntry(view: ItemView, row: Row): Html {
  const { id, state, level, name, text, reason, output, link, next, stage, earlier } = row;
  const claim = claimNumber(view.item, row.claim);
  const content = [
    html`<b>${name && `${name}: `}${text}</b>`,
    prose(reason),
    itemsOf(view, row),
    output && html`<pre class="output">${output}</pre>`,
    (!stage || row.failsOnBase) && id !== BUILD_OUTCOME && prose(next && `Next: ${next}`),
    notes(
      html`<code>${id}</code>`,
      level === 'info' && 'info',
      row.reportedByBuild && 'reported by the build',
      link && outsideLink(link, 'Details'),
      logLink(view, row, `Output from claim ${claim}`),
      earlier && `its earlier result was a ${earlier.result}`,
      earlier && logLink(view, earlier, 'Earlier output'),
    ),
    acceptanceControls(view, row, row),
  ];
  return entry(neverRan(view.item, row) ? 'not run' : state, content, anchor('row', id));
}

/** Rulings on criteria are left to that section. */
function itemsOf(view: ItemView, row: Row): Content {
  const criteria = new Set(view.item.criteria.map(({ id }) => id));
  const all = row.items ?? [];
  const items = all.filter(({ id }) => !criteria.has(id));
  const noteworthy = items.filter((one) => isNoteworthy(row.id, one));
  const passing = items.filter((one) => !isNoteworthy(row.id, one));
  const entries = (some: RowItem[]): Html[] => some.map((one) => itemEntry(view, row, one));
  // A suite can list a thousand tests in each row, so those that just pass share one element.
  const [noun, passed] = isTestRow(row.id)
    ? ['test', html`<pre class="output">${passing.map(({ id }) => id).join('\n')}</pre>`]
    : ['item', entries(passing)];
  const isCut = isTestRow(row.id) && all.length === MAX_CHECK_ITEMS;
  const rest = noteworthy.slice(MAX_ITEMS_SHOWN);
  return [
    items.length < all.length &&
      notes(html`<a href="#criteria">${counted(all.length - items.length, 'ruling')} on the criteria</a>`),
    entries(noteworthy.slice(0, MAX_ITEMS_SHOWN)),
    rest.length > 0 && details(anchor('more', row.id), `${rest.length} more`, entries(rest)),
    passing.length > 0 &&
      details(
        anchor('passing', row.id),
        isCut ? `The first ${passing.length} that passed` : `${counted(passing.length, noun)} passed`,
        passed,
      ),
  ];
}

function itemEntry(view: ItemView, row: Row, item: RowItem): Html {
  const { id, result, title, reason, tests = [], failsOnBase, mutant } = item;
  return entry(result === 'fail' && !isFailing(row, item) ? 'survived' : result, [
    html`<code>${id}</code> ${title} ${failsOnBase && ON_BASE_TOO}`,
    prose(reason),
    mutant && beforeAndAfter(mutant),
    tests.length > 0 && notes(...tests.map((test) => html`<code>${test}</code>`)),
    result !== 'pass' && acceptanceControls(view, row, item),
  ]);
}

function findingEntry({ severity, title, file, line, detail, recorder }: Item['findings'][number]): Html {
  const place = file && html`<code>${line ? `${file}:${line}` : file}</code>`;
  return html`<div class="entry">
    <div>
      <b>${title}</b>
      ${markdown(detail)} ${notes(severity, place, recorder === 'item' && 'reported by the build')}
    </div>
  </div>`;
}
