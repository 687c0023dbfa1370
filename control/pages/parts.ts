/** The small pieces that the pages share. */
import { randomUUID } from 'node:crypto';
import { html, type Content, type Html } from './html.ts';
import type { Visitor } from './visitor.ts';

const TONES = {
  good: ['pass', 'passed', 'succeeded', 'ready', 'merged', 'active'],
  bad: ['fail', 'flag', 'failed', 'offline', 'outdated', 'stopped', 'blocked', 'low on disk', 'urgent'],
  pending: ['accepted', 'out of date', 'waiting', 'draining', 'paused', 'not run', 'survived', 'held'],
  active: ['running', 'busy', 'checking', 'landing'],
};

/** A verdict, a state or a status. */
export function badge(word: string): Html {
  const [tone] = Object.entries(TONES).find(([, words]) => words.includes(word)) ?? [];
  return html`<span class="badge ${tone}">${word.replace('_', ' ')}</span>`;
}

/** A user's text, with its line breaks. */
export function prose(text: string | undefined): Content {
  return text && html`<div><span class="prose">${text}</span></div>`;
}

/** A line of secondary text, with dots between the parts. */
export function notes(...parts: Content[]): Html {
  return html`<div class="notes">${parts.filter(Boolean).map((part, at) => [at > 0 && ' · ', part])}</div>`;
}

export function time(iso: string): Html {
  return html`<time datetime="${iso}">${iso.slice(0, 16).replace('T', ' ')} UTC</time>`;
}

/** The URL comes from outside, so only an http or https one becomes a link. */
export function outsideLink(url: string | undefined, text: string): Content {
  return url !== undefined && /^https?:\/\//.test(url) ? html`<a href="${url}">${text}</a>` : text;
}

export function table(headings: string[], rows: Content[][]): Html {
  const cells = (row: Content[]): Html[] => row.map((cell) => html`<td>${cell}</td>`);
  // It may scroll sideways, which a keyboard can do only where it can put the focus.
  return html`<div class="card flush" tabindex="0">
    <table>
      <thead>
        <tr>
          ${headings.map((heading) => html`<th>${heading}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${rows.map(
          (row) =>
            html`<tr>
              ${cells(row)}
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
}

export function nothing(message: Content): Html {
  return html`<p class="card empty">${message}</p>`;
}

/** The token comes first, so that the server can check it before a file arrives. */
export function form(
  { csrfToken }: Visitor,
  action: string,
  content: Content,
  id?: string,
  holds: 'text' | 'files' = 'text',
): Html {
  const encoding = holds === 'files' && html`enctype="multipart/form-data"`;
  return html`<form method="post" action="${action}" ${id && html`id="${id}"`} ${encoding}>
    <input type="hidden" name="csrf" value="${csrfToken}" />
    <input type="hidden" name="once" value="${randomUUID()}" />
    ${content}
  </form>`;
}

export function hidden(name: string, value: string): Html {
  return html`<input type="hidden" name="${name}" value="${value}" />`;
}

/** Each choice is a value and its label. */
export function options(choices: [string, string][], chosen: unknown): Html[] {
  return choices.map(
    ([value, label]) => html`<option value="${value}" ${value === chosen && 'selected'}>${label}</option>`,
  );
}

export function details(id: string, summary: Content, content: Content): Html {
  return html`<details id="${id}">
    <summary>${summary}</summary>
    ${content}
  </details>`;
}
