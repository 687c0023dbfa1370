import type { FastifyReply } from 'fastify';
import { factoryPagePath } from '../page-paths.ts';
import { html, type Content, type Html } from './html.ts';
import { takeNotice } from './notice.ts';
import { form } from './parts.ts';
import type { Visitor } from './visitor.ts';

const SECTIONS = {
  Work: '',
  Queue: '/queue',
  Schedules: '/schedules',
  Report: '/report',
  Runners: '/runners',
  Automations: '/automations',
};

export interface Page {
  title: string;
  visitor: Visitor | undefined;
  section?: keyof typeof SECTIONS;
  main: Content;
  /** Makes the page follow its records. See `live.ts`. */
  version?: string;
  /** Keeps what is typed or chosen in its forms. See `browser/drafts.ts`. */
  keepsDrafts?: boolean;
}

export function sendPage(
  reply: FastifyReply,
  { title, visitor, section, main, version, keepsDrafts }: Page,
): FastifyReply {
  const { markup } = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title} · outerlayer</title>
        <link rel="stylesheet" href="/style.css" />
        <link rel="icon" href="/icon.svg" />
        <script type="module" src="/script.js"></script>
      </head>
      <body>
        <header>
          <a class="skip" href="#main">Skip to the content</a
          ><a class="brand" href="/">outerlayer</a>${visitor && menu(visitor, section)}
        </header>
        <main id="main" data-version="${version}" ${keepsDrafts && 'data-drafts'}>${main}</main>
        <aside class="notices" aria-label="Notices">${takeNotice(reply)}</aside>
      </body>
    </html>`;
  return reply.type('text/html; charset=utf-8').send(markup);
}

function menu(visitor: Visitor, current: Page['section']): Html {
  const base = factoryPagePath(visitor.factory.slug);
  const links = Object.entries(SECTIONS)
    .filter(([name]) => name !== 'Runners' || visitor.permissions.includes('hosts.read'))
    .map(
      ([name, path]) => html`<a href="${base + path}" aria-current="${String(name === current)}">${name}</a>`,
    );
  return html`<nav aria-label="Sections">${links}</nav>
    <span class="notes">${visitor.name} in ${visitor.factory.name}</span>
    ${form(visitor, '/logout', html`<button>Log out</button>`)}`;
}
