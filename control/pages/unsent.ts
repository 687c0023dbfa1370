/**
 * A form that was sent after its login had ended. The server stores nothing for a visitor that it does not know, so
 * the pages carry the form through the login. `browser/unsent.ts` then types it into its page again. Without scripts,
 * the visitor sees it and sends it from here.
 */
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { html, type Content, type Html } from './html.ts';
import { sendPage } from './layout.ts';
import { filesOf } from './multipart.ts';
import { hidden, notes } from './parts.ts';
import type { Visitor } from './visitor.ts';

/** Only a page of ours, so that a login cannot lead to another site. */
export const PagePath = z.string().regex(/^\/factories\/[\x21-\x7e]{1,2000}$/);

const Fields = z.record(z.string(), z.union([z.string(), z.array(z.string())]));
const UnsentForm = z.object({ page: PagePath, action: PagePath, fields: z.string() });
/** `fields` is URL-encoded, which keeps every character through HTML and a second form. */
export type UnsentForm = z.infer<typeof UnsentForm>;

/** The login form's field that `encodeUnsent` filled. */
export const UnsentField = z
  .string()
  .transform((text) => Object.fromEntries(new URLSearchParams(text)))
  .pipe(UnsentForm)
  .optional()
  .catch(undefined);

/** The fields that hold what a person may have spent time on. */
const TEXT_FIELDS = ['title', 'body', 'criteria', 'reason', 'costCapUsd'];

export function encodeUnsent(unsent: UnsentForm): string {
  return new URLSearchParams(unsent).toString();
}

export function unsentFormOf(request: FastifyRequest): UnsentForm | undefined {
  const { method, url, body, headers } = request;
  const sent = Fields.safeParse(body).data;
  if (method !== 'POST' || !sent) return undefined;
  const fields = new URLSearchParams();
  for (const [name, values] of Object.entries(sent))
    if (name !== 'csrf') for (const value of [values].flat()) fields.append(name, value);
  for (const { name } of filesOf(request).files) fields.append('lostFiles', name);
  const referer = PagePath.safeParse(headers.referer?.replace(/^https?:\/\/[^/]+/, '')).data;
  // A proxy may remove the header. A form's address begins with that of its item, or else is its page's.
  const page = referer ?? /^\/factories\/[^/]+\/items\/\d+/.exec(url)?.[0] ?? url;
  return UnsentForm.safeParse({ page, action: url, fields: fields.toString() }).data;
}

/** For a visitor who is logged in again. */
export function sendUnsentPage(
  reply: FastifyReply,
  visitor: Visitor | undefined,
  csrfToken: string,
  unsent: UnsentForm,
): FastifyReply {
  const fields = [...new URLSearchParams(unsent.fields)].map(([name, value]) => hidden(name, value));
  const main = html`<h1>Not sent yet</h1>
    <p role="alert">You sent the form under a login that had ended. You are logged in now.</p>
    ${forScript(unsent, 'return')} ${typedText(unsent.fields)}
    <form method="post" action="${unsent.action}" class="controls">
      ${hidden('csrf', csrfToken)}${fields}
      <a href="${unsent.page}">Back to the page</a>
      <button class="primary">Send it now</button>
    </form>`;
  return sendPage(reply, { title: 'Not sent yet', visitor, main });
}

export function forScript(unsent: UnsentForm, then: 'stay' | 'return' = 'stay'): Html {
  return html`<div hidden data-unsent="${encodeUnsent(unsent)}" data-then="${then}"></div>`;
}

export function typedText(fields: string): Content {
  const texts = [...new URLSearchParams(fields)].flatMap(([name, text]) =>
    TEXT_FIELDS.includes(name) && text.trim() !== '' ? text : [],
  );
  const files = new URLSearchParams(fields).getAll('lostFiles');
  return (
    texts.length > 0 &&
    html`<label for="typed" class="field">What you typed</label>
      <textarea id="typed" rows="6" readonly>${texts.join('\n\n')}</textarea>
      ${files.length > 0 && notes(`Its files are not kept: ${files.join(', ')}`)}`
  );
}
