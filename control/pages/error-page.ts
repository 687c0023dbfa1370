import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Refusal } from '../../shared/errors.ts';
import { cut } from '../../shared/text.ts';
import { loginPagePath } from '../page-paths.ts';
import type { Services } from '../services.ts';
import { isOutage } from '../store/outages.ts';
import { html } from './html.ts';
import { sendFramedRefusal } from './item/report.ts';
import { sendPage } from './layout.ts';
import { showLoginFor } from './login.ts';
import { redirectWithNotice } from './notice.ts';
import { describeIssues, isBlank, notAForm, tooMuchText } from './plain-words.ts';
import { sendUnsentPage, typedText, unsentFormOf } from './unsent.ts';
import { findVisitor } from './visitor.ts';

const TITLES: Record<number, string> = { 403: 'Not allowed', 404: 'Not found' };

export function noSuchPage(): Refusal {
  return new Refusal(404, 'not_found', 'There is no such page. Check the address.');
}

export async function showError(
  services: Services,
  error: FastifyError | Refusal,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<unknown> {
  const { status, code, message } = refusalOf(error, request);
  const route = `${request.method} ${request.routeOptions.url ?? ''}`;
  if (status >= 500) services.log.error({ err: error, route }, 'A page failed');
  else services.log.info({ route, status, code, from: request.ip }, 'A request was refused');

  if (request.headers['sec-fetch-dest'] === 'iframe') return sendFramedRefusal(reply.status(status));
  const unsent = unsentFormOf(request);
  if (status === 401) {
    if (unsent) return showLoginFor(reply, unsent);
    return reply.redirect(loginPagePath(request.method === 'GET' ? { next: request.url } : {}), 303);
  }
  // Nothing typed is lost by going back.
  if (code === 'blank_field' && unsent && !typedText(unsent.fields))
    return redirectWithNotice(reply, unsent.page, message, 'bad');
  reply.status(status);
  const visitor = await findVisitor(services, request).catch(() => undefined);
  if (code === 'stale_form' && visitor && unsent)
    return sendUnsentPage(reply, visitor, visitor.csrfToken, unsent);

  const title = TITLES[status] ?? 'That did not work';
  const main = html`<h1>${title}</h1>
    <p role="alert">${cut(message, 1000)}</p>
    ${unsent && typedText(unsent.fields)}
    <p><a href="${unsent?.page ?? '/'}">${unsent ? 'Back to the page' : 'Go to the work list'}</a></p>`;
  return sendPage(reply, { title, visitor, main });
}

function refusalOf(error: FastifyError | Refusal, request: FastifyRequest): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof z.ZodError) {
    const sent: unknown = Object.assign({}, request.params, request.query, request.body);
    const code = error.issues.every(isBlank) ? 'blank_field' : 'bad_request';
    return new Refusal(400, code, describeIssues(error.issues, sent as Record<string, unknown>));
  }
  const { statusCode = 500 } = error;
  if (statusCode === 413) return tooMuchText();
  if (statusCode < 500) return notAForm(statusCode);
  if (isOutage(error)) return new Refusal(503, 'store_away', 'The database does not answer. Try again.');
  return new Refusal(500, 'internal', 'The control plane failed. Its log has the cause.');
}
