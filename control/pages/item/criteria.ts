import type { CheckItem, Criterion, Row } from '../../../shared/schemas/evidence.ts';
import { html, type Content, type Html } from '../html.ts';
import { notes, nothing, prose } from '../parts.ts';
import { artifactLink } from './artifacts.ts';
import { entry, testList } from './checks.ts';
import type { ItemView } from './view.ts';

export function criteriaTab(view: ItemView): Content {
  const { criteria, criteriaByAgent, rows } = view.item;
  if (criteria.length === 0)
    return nothing(html`No criteria. Record them with <code>outerlayer emit criteria</code>.`);
  const rulings = new Map(criteria.map(({ id }): [string, Html[]] => [id, []]));
  for (const row of rows) {
    for (const ruling of row.items ?? []) rulings.get(ruling.id)?.push(rulingEntry(row, ruling));
    if (row.id.startsWith('proof:')) rulings.get(row.id.slice('proof:'.length))?.push(proofEntry(row));
  }
  return [
    criteriaByAgent && html`<p role="alert">The agent wrote the criteria that it is judged by.</p>`,
    criteria.map((criterion) => criterionCard(view, criterion, rulings.get(criterion.id) ?? [])),
  ];
}

function criterionCard({ item, path }: ItemView, { id, text, proof }: Criterion, rulings: Html[]): Html {
  const artifacts = item.artifacts.filter((artifact) => artifact.for === id && artifact.current);
  return html`<article class="card">
    <h2>${id}</h2>
    ${prose(text)}
    ${proof && notes(`Needs a proof: ${proof}`, ...artifacts.map((artifact) => artifactLink(path, artifact)))}
    ${rulings.length > 0 ? rulings : notes('No check has a result for it.')}
  </article>`;
}

function rulingEntry(row: Row, { result, title, reason, tests }: CheckItem): Html {
  return entry(result, [
    prose(title),
    prose(reason),
    testList(tests),
    notes(`By ${row.id}`, row.reportedByBuild && 'reported by the build'),
  ]);
}

function proofEntry({ state, reason, reportedByBuild }: Row): Html {
  return entry(state, [prose(reason), notes('Its proof', reportedByBuild && 'reported by the build')]);
}
