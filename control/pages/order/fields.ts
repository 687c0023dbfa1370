/** The fields of the forms that make or edit work. */
import { PRIORITIES } from '../../../shared/priority.ts';
import { allPages } from '../../../shared/client/all-pages.ts';
import { AgentName } from '../../../shared/schemas/settings.ts';
import { dollarsField, field, type Field } from '../fields.ts';
import { html, type Content, type Html } from '../html.ts';
import { nothing, options } from '../parts.ts';
import type { Visitor } from '../visitor.ts';
import type { OrderForm, Problems } from './input.ts';
import { previewBox } from './preview.ts';

/** A form as it is shown: what was typed, and what is wrong with that. */
export interface Shown {
  visitor: Visitor;
  typed: OrderForm;
  problems: Problems;
}

type About = Omit<Field, 'name' | 'problem'> & { name: keyof OrderForm };

export const NO_REPOSITORY: Html = nothing(
  html`No repository is linked. An administrator links one with <code>outerlayer repo add</code>.`,
);

export async function linkedNames(visitor: Visitor): Promise<string[]> {
  return (await allPages((query) => visitor.call('GET /v1/repositories', { query }))).map(({ name }) => name);
}

export function placeFields(shown: Shown, repositories: string[]): Html {
  const hint = html`A pattern such as <code>acme/*</code> makes a batch, with one item for each.`;
  return html`<div class="side-by-side">
    ${choice(shown, { name: 'repository', label: 'Repository' }, repositories.length === 1 ? repositories : ['', ...repositories], 'Choose one')}
    ${line(shown, { name: 'each', label: 'Or each that matches', hint })}
  </div>`;
}

export async function textFields(shown: Shown): Promise<Content> {
  const { typed, problems, visitor } = shown;
  const hint = html`One on each line, or a Markdown list. End one with <code>(proof: screenshot)</code> to ask
    for a proof.`;
  return [
    field(
      { name: 'title', label: 'Title', problem: problems.title },
      (attributes) => html`<input ${attributes} class="wide" value="${typed.title}" required />`,
    ),
    lines(shown, { name: 'body', label: 'Description', hint: 'What to build and why, in Markdown.' }, 8),
    lines(shown, { name: 'criteria', label: 'Acceptance criteria', hint }, 5),
    await previewBox(visitor, problems.criteria ? '' : typed.criteria),
  ];
}

export function refactorField(shown: Shown): Html {
  return box(shown, {
    name: 'refactor',
    label: 'A refactoring',
    hint: 'It changes no behaviour, so it needs no new test.',
  });
}

export function turnFields(shown: Shown): Html {
  const hint = 'Once it passes with a check run and nothing accepted.';
  const typed = { ...shown.typed, priority: shown.typed.priority || 'normal' };
  return html`<div class="side-by-side">
      ${choice({ ...shown, typed }, { name: 'priority', label: 'Priority' }, PRIORITIES)}
      ${line(shown, { name: 'after', label: 'After these items', hint: 'Its build waits until they are merged.' })}
    </div>
    ${(shown.visitor.permissions.includes('pulls.merge') || typed.autoMerge) && box(shown, { name: 'autoMerge', label: 'Merge by itself', hint })}`;
}

export function agentFields(shown: Shown): Html {
  const limit = { name: 'maxUsd', label: 'Limit in US dollars', problem: shown.problems.maxUsd };
  return html`<div class="side-by-side">
    ${choice(shown, { name: 'agent', label: 'Agent' }, ['', ...AgentName.options], 'Default')}
    ${line(shown, { name: 'model', label: 'Model' })} ${dollarsField(limit, shown.typed.maxUsd)}
  </div>`;
}

export function card(...content: Content[]): Html {
  return html`<div class="card">${content}</div>`;
}

/** For a name or a number, which a phone must not correct. */
export function line({ typed, problems }: Shown, about: About): Html {
  return field(
    { ...about, problem: problems[about.name] },
    (attributes) =>
      html`<input ${attributes} value="${typed[about.name]}" autocapitalize="off" spellcheck="false" />`,
  );
}

export function box({ typed, problems }: Shown, about: About): Html {
  return field(
    { ...about, problem: problems[about.name] },
    (attributes) =>
      html`<input ${attributes} type="checkbox" ${typed[about.name] !== undefined && 'checked'} />`,
  );
}

function choice({ typed, problems }: Shown, about: About, names: readonly string[], blank = ''): Html {
  const all = options(
    names.map((name) => [name, name || blank]),
    typed[about.name],
  );
  return field(
    { ...about, problem: problems[about.name] },
    (attributes) =>
      html`<select ${attributes}>
        ${all}
      </select>`,
  );
}

/** HTML drops a line break that follows the tag, so one goes before the text's own. */
function lines({ typed, problems }: Shown, about: About, rows: number): Html {
  return field(
    { ...about, problem: problems[about.name] },
    (attributes) => html`<textarea ${attributes} rows="${rows}">${`\n${typed[about.name]}`}</textarea>`,
  );
}
