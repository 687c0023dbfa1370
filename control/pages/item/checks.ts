import { BRANCH_STATES, WORST_FIRST } from '../../../shared/evidence/outline.ts';
import type { CheckItem, Row } from '../../../shared/schemas/evidence.ts';
import type { Item, PullRequest } from '../../../shared/schemas/items.ts';
import { counted } from '../../../shared/text.ts';
import { html, type Content, type Html } from '../html.ts';
import { badge, notes, nothing, outsideLink, prose } from '../parts.ts';
import type { ItemView } from './view.ts';

export function checksTab({ item, path }: ItemView): Content {
  const rows = WORST_FIRST.flatMap((state) => item.rows.filter((row) => row.state === state));
  return [
    rows.length > 0
      ? html`<div class="card flush">${rows.map((row) => rowEntry(row, path))}</div>`
      : nothing('No check has a row.'),
    list(
      item.pullRequests.some(({ url }) => url) ? 'Pull requests' : 'Branches',
      item.pullRequests.map(pullRequestEntry),
    ),
    list('Findings, which are not part of the verdict', item.findings.map(findingEntry)),
    item.body !== '' &&
      html`<h2>Description</h2>
        <div class="card">${prose(item.body)}</div>`,
  ];
}

export function entry(state: string, content: Content): Html {
  return html`<div class="entry">
    <div class="state">${badge(state)}</div>
    <div>${content}</div>
  </div>`;
}

export function testList(tests: string[] = []): Content {
  return tests.length > 0 && notes(...tests.map((test) => html`<code>${test}</code>`));
}

function list(title: string, entries: Html[]): Content {
  return (
    entries.length > 0 &&
    html`<h2>${title}</h2>
      <div class="card flush">${entries}</div>`
  );
}

function rowEntry(
  { id, state, level, name, text, reason, log, output, link, next, reportedByBuild, items = [] }: Row,
  path: string,
): Html {
  const failing = items.filter(({ result }) => result === 'fail');
  const passing = items.filter(({ result }) => result === 'pass');
  return entry(state, [
    html`<b>${name && `${name}: `}${text}</b>`,
    prose(reason),
    output && html`<pre class="output">${output}</pre>`,
    prose(next && `Next: ${next}`),
    notes(
      html`<code>${id}</code>`,
      link && outsideLink(link, 'Details'),
      level === 'info' && 'info',
      reportedByBuild && 'reported by the build',
      state === 'fail' && log && html`<a href="${path}/logs/${encodeURIComponent(log)}">${log}</a>`,
    ),
    failing.map(itemEntry),
    passing.length > 0 &&
      html`<details>
        <summary>${counted(passing.length, 'item')} passed</summary>
        ${passing.map(itemEntry)}
      </details>`,
  ]);
}

function itemEntry({ id, result, title, reason, tests }: CheckItem): Html {
  return entry(result, [html`<code>${id}</code> ${title}`, prose(reason), testList(tests)]);
}

function pullRequestEntry({
  repository,
  number,
  state,
  title,
  url,
  branch,
  base,
  head,
  checks = [],
}: PullRequest): Html {
  return entry(url ? state : BRANCH_STATES[state], [
    html`<b>${url ? outsideLink(url, `${repository}#${number}`) : repository}</b> ${title}`,
    notes(html`<code>${branch}</code> at <code>${head.slice(0, 7)}</code>, into <code>${base}</code>`),
    checks.map((check) => entry(check.state, `On GitHub: ${check.name}`)),
  ]);
}

function findingEntry({ severity, title, file, line, detail, recorder }: Item['findings'][number]): Html {
  return html`<div class="entry">
    <div>
      <b>${title}</b>
      ${prose(detail)}
      ${notes(severity, file && html`<code>${line ? `${file}:${line}` : file}</code>`, recorder === 'item' && 'reported by the build')}
    </div>
  </div>`;
}
