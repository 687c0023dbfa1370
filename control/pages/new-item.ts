import type { FastifyInstance, FastifyReply } from 'fastify';
import { allPages } from '../../shared/client/all-pages.ts';
import { Refusal } from '../../shared/errors.ts';
import { AgentName } from '../../shared/schemas/settings.ts';
import { factoryPagePath, itemPagePath } from '../page-paths.ts';
import type { Services } from '../services.ts';
import { attach, filesField } from './attachments.ts';
import { dollarsField, field } from './fields.ts';
import { html, type Html } from './html.ts';
import { sendPage } from './layout.ts';
import { filesOf } from './multipart.ts';
import { readNewItem, NewItemForm, type Problems } from './new-item-input.ts';
import { redirectWithNotice } from './notice.ts';
import { form, nothing, options } from './parts.ts';
import { visitorOf, type Visitor } from './visitor.ts';

const ROUTE = '/factories/:factory/new-item';

export function newItemPath({ factory }: Visitor): string {
  return `${factoryPagePath(factory.slug)}/new-item`;
}

export function addNewItemPage(pages: FastifyInstance, services: Services): void {
  pages.get(ROUTE, async (request, reply) =>
    show(reply, await visitorOf(services, request), NewItemForm.parse({ build: 'on' })),
  );

  pages.post(ROUTE, async (request, reply) => {
    const visitor = await visitorOf(services, request);
    const typed = NewItemForm.parse(request.body);
    const { files, refusal } = filesOf(request);
    if (refusal) return show(reply.status(refusal.status), visitor, typed, refusal.message);
    const again = files.length > 0 ? ' Attach the files again.' : '';
    const read = readNewItem(typed);
    if ('problems' in read)
      return show(reply.status(400), visitor, typed, `Correct the marked fields.${again}`, read.problems);

    const made = await orRefusal(visitor.call('POST /v1/items', { body: read.item }));
    if (made instanceof Refusal) return show(reply.status(made.status), visitor, typed, made.message + again);
    const { item } = made;
    const path = itemPagePath({ factory: visitor.factory.slug, item });
    const attached = await orRefusal(attach(visitor, item, files));
    if (attached instanceof Refusal) {
      const text = `Made item ${item}, but a file was refused, so no build was asked for. ${attached.message}`;
      return redirectWithNotice(reply, path, text, 'pending');
    }
    if (typed.build === undefined) return redirectWithNotice(reply, path, `Made item ${item}.`);

    const build = await orRefusal(
      visitor.call('POST /v1/items/:item/builds', { params: { item }, query: read.choices }),
    );
    return build instanceof Refusal
      ? redirectWithNotice(
          reply,
          path,
          `Made item ${item}, but its build was refused. ${build.message}`,
          'pending',
        )
      : redirectWithNotice(reply, path, `Made item ${item}, and asked for its build.`);
  });
}

function orRefusal<Result>(call: Promise<Result>): Promise<Result | Refusal> {
  return call.catch((error: unknown) => {
    if (error instanceof Refusal && error.status !== 401) return error;
    throw error;
  });
}

async function show(
  reply: FastifyReply,
  visitor: Visitor,
  typed: NewItemForm,
  refusal?: string,
  problems: Problems = {},
): Promise<FastifyReply> {
  const linked = await allPages((query) => visitor.call('GET /v1/repositories', { query }));
  const repositories = linked.map(({ name }) => name);
  const mayBuild = visitor.permissions.includes('builds.request');
  const fields = html`<div class="card">${itemFields(repositories, typed, problems)}</div>
    ${mayBuild && html`<div class="card">${buildFields(typed, problems)}</div>`}
    ${visitor.permissions.includes('comments.write') && html`<div class="card">${filesField('files')}</div>`}
    <button class="primary">Create item</button>`;
  const main = [
    html`<h1>New item</h1>`,
    refusal && html`<p role="alert">No item was made. ${refusal}</p>`,
    repositories.length === 0 &&
      nothing(
        html`No repository is linked. An administrator links one with <code>outerlayer repo add</code>.`,
      ),
    (repositories.length > 0 || refusal) && form(visitor, newItemPath(visitor), fields, undefined, 'files'),
  ];
  return sendPage(reply, { title: 'New item', section: 'Work', visitor, main, keepsDrafts: true });
}

function itemFields(repositories: string[], typed: NewItemForm, problems: Problems): Html[] {
  const choices = repositories.length === 1 ? repositories : ['', ...repositories];
  return [
    field(
      { name: 'repository', label: 'Repository', problem: problems.repository },
      (attributes) =>
        html`<select ${attributes} required>
          ${namedOptions(choices, typed.repository, 'Choose one')}
        </select>`,
    ),
    field(
      { name: 'title', label: 'Title', problem: problems.title },
      (attributes) => html`<input ${attributes} class="wide" value="${typed.title}" required />`,
    ),
    field(
      {
        name: 'body',
        label: 'Description',
        hint: 'What to build and why, in Markdown.',
        problem: problems.body,
      },
      (attributes) => textarea(attributes, 8, typed.body),
    ),
    field(
      {
        name: 'criteria',
        label: 'Acceptance criteria',
        hint: html`One on each line, or a Markdown list. End one with <code>(proof: screenshot)</code> to ask
          for a proof.`,
        problem: problems.criteria,
      },
      (attributes) => textarea(attributes, 5, typed.criteria),
    ),
    field(
      { name: 'refactor', label: 'A refactoring', hint: 'It changes no behaviour, so it needs no new test.' },
      (attributes) =>
        html`<input ${attributes} type="checkbox" ${typed.refactor !== undefined && 'checked'} />`,
    ),
  ];
}

function buildFields(typed: NewItemForm, problems: Problems): Html {
  const hint = 'What you leave empty comes from the repository or the runner.';
  const build = field(
    { name: 'build', label: 'Build now', hint, problem: problems.build },
    (attributes) => html`<input ${attributes} type="checkbox" ${typed.build !== undefined && 'checked'} />`,
  );
  const agent = field(
    { name: 'agent', label: 'Agent', problem: problems.agent },
    (attributes) =>
      html`<select ${attributes}>
        ${namedOptions(['', ...AgentName.options], typed.agent, 'Default')}
      </select>`,
  );
  const model = field(
    { name: 'model', label: 'Model', problem: problems.model },
    (attributes) =>
      html`<input ${attributes} value="${typed.model}" autocapitalize="off" spellcheck="false" />`,
  );
  const limit = dollarsField(
    { name: 'maxUsd', label: 'Limit in US dollars', problem: problems.maxUsd },
    typed.maxUsd,
  );
  return html`${build}
    <div class="side-by-side">${agent}${model}${limit}</div>`;
}

function namedOptions(names: string[], chosen: string, blank: string): Html[] {
  return options(
    names.map((name) => [name, name || blank]),
    chosen,
  );
}

/** HTML drops a line break that follows the tag, so one goes before the text's own. */
function textarea(attributes: Html, rows: number, text: string): Html {
  return html`<textarea ${attributes} rows="${rows}">${`\n${text}`}</textarea>`;
}
