import { randomUUID } from 'node:crypto';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { z } from 'zod';
import { factoryPagePath } from '../page-paths.ts';
import { nameOf } from '../accounts/identity.ts';
import type { Services } from '../services.ts';
import { findKey, type StoredKey } from '../store/keys.ts';
import { insertLogin, keyOfLogin, redeemLink, removeLogin } from '../store/logins.ts';
import { csrfTokenOf } from './csrf.ts';
import { html, type Html } from './html.ts';
import { sendPage } from './layout.ts';
import { redirectWithNotice } from './notice.ts';
import {
  encodeUnsent,
  forScript,
  PagePath,
  sendUnsentPage,
  typedText,
  UnsentField,
  type UnsentForm,
} from './unsent.ts';
import { cookieIn, cookieOf, findVisitor, type Visitor } from './visitor.ts';

const Fields = z.object({
  code: z.string().optional(),
  key: z.string().trim().default(''),
  /** See `redeemLink`. */
  ticket: z.uuid().catch(() => randomUUID()),
  next: PagePath.catch(''),
  unsent: UnsentField,
});

const STALE_LINK = 'That link was used already, or is over 15 minutes old.';
const BAD_KEY = "That is not a member's key, or it was revoked.";

export function addLogin(pages: FastifyInstance, services: Services): void {
  const { db } = services;

  // Following a link changes nothing, so a chat program's preview does not use it up.
  pages.get('/login', async (request, reply) => {
    const { code, next } = Fields.parse(request.query);
    const visitor = await findVisitor(services, request);
    const key = code === undefined ? undefined : await keyOfLogin(db, 'link', code);
    if (key) return show(reply, undefined, linkForm(key, code, next));
    if (visitor && serves(visitor, next)) {
      const path = next || factoryPagePath(visitor.factory.slug);
      if (code === undefined) return reply.redirect(path, 303);
      return redirectWithNotice(
        reply,
        path,
        `${STALE_LINK} You are still logged in as ${visitor.name}.`,
        'pending',
      );
    }
    const elsewhere = visitor && `That page is not in ${visitor.factory.name}. Log in to its factory.`;
    return show(reply, visitor, keyForm(next, code === undefined ? elsewhere : STALE_LINK));
  });

  pages.post('/login', async (request, reply) => {
    const { code, ticket, key: typed, next, unsent } = Fields.parse(request.body);
    const key = await (code === undefined ? findKey(db, typed) : redeemLink(db, code, ticket));
    // The link was opened in two tabs, and the other one has logged this browser in.
    if (!key && code !== undefined && serves(await findVisitor(services, request), next))
      return reply.redirect(next || '/', 303);
    if (key?.kind !== 'member' || key.revokedAt !== null || key.factory === null) {
      services.log.info(
        { route: 'POST /login', status: 401, code: 'bad_key', from: request.ip },
        'A request was refused',
      );
      return show(
        reply.status(401),
        undefined,
        keyForm(next, code === undefined ? BAD_KEY : STALE_LINK, unsent),
      );
    }
    await removeLogin(db, cookieIn(services, request));
    const { secret, expiresAt } = await insertLogin(db, 'browser', key.id);
    services.log.info({ factory: key.factory, member: nameOf(key), from: request.ip }, 'A member logged in');
    const { name, secure } = cookieOf(services);
    // Lax, so that the link in a pull request's comment arrives logged in.
    reply.setCookie(name, secret, {
      path: '/',
      httpOnly: true,
      sameSite: 'lax',
      secure,
      expires: new Date(expiresAt),
    });
    if (unsent) return sendUnsentPage(reply, undefined, csrfTokenOf(secret), unsent);
    return reply.redirect(next || factoryPagePath(key.factory), 303);
  });

  pages.post('/logout', async (request, reply) => {
    // The check of the origin is enough here. A tab from before the last login has no valid token, and logs out too.
    await removeLogin(db, cookieIn(services, request));
    const { name, secure } = cookieOf(services);
    return reply.clearCookie(name, { path: '/', secure }).redirect('/login', 303);
  });
}

/** The answer to a form that was sent after its login had ended. */
export function showLoginFor(reply: FastifyReply, unsent: UnsentForm): FastifyReply {
  const problem = 'Your login has ended, so the form was not sent. Log in, and you are back at it.';
  return show(reply.status(401), undefined, keyForm(unsent.page, problem, unsent));
}

/** Whether the visitor's login serves for the page that they are on their way to. */
function serves(visitor: Visitor | undefined, next: string): boolean {
  return visitor !== undefined && (next === '' || next.split(/[/?]/)[2] === visitor.factory.slug);
}

function show(reply: FastifyReply, visitor: Visitor | undefined, content: Html): FastifyReply {
  return sendPage(reply, {
    title: 'Log in',
    visitor,
    main: html`<section class="card login">
      <h1>Log in</h1>
      ${content}
    </section>`,
  });
}

function linkForm(key: StoredKey, code: string | undefined, next: string): Html {
  return html`<form method="post" action="/login" data-factory-path="${factoryPagePath(key.factory ?? '')}">
    <input type="hidden" name="code" value="${code}" />
    <input type="hidden" name="ticket" value="${randomUUID()}" />
    <input type="hidden" name="next" value="${next}" />
    <p>This link is for the factory <b>${key.factory}</b>.</p>
    <button class="primary" autofocus>Log in as ${nameOf(key)}</button>
  </form>`;
}

function keyForm(next: string, problem: string | undefined, unsent?: UnsentForm): Html {
  return html`${problem && html`<p role="alert">${problem}</p>`}
    <p>Run <code>outerlayer open</code> and follow the link that it prints, or paste your key.</p>
    <form method="post" action="/login">
      <input type="hidden" name="next" value="${next}" />
      ${unsent && html`<input type="hidden" name="unsent" value="${encodeUnsent(unsent)}" />`}
      <label for="key">Member key</label>
      <input
        id="key"
        name="key"
        type="password"
        placeholder="olmem_…"
        autocomplete="current-password"
        required
      />
      <button class="primary">Log in</button>
    </form>
    ${unsent && [forScript(unsent), typedText(unsent.fields)]}`;
}
