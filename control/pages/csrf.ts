/** Two guards against cross-site request forgery: an origin check and a token. */
import { createHmac, timingSafeEqual } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Refusal } from '../../shared/errors.ts';

const Signed = z.object({ csrf: z.string() });

/**
 * Unlike the token, this also protects the login form. A SameSite cookie alone would let other ports of the same
 * host through.
 */
export function refuseOtherOrigins({ headers }: FastifyRequest, publicUrl: string): void {
  const { origin, host, 'sec-fetch-site': site } = headers;
  const ours = [`http://${host}`, `https://${host}`, new URL(publicUrl).origin];
  if (site === undefined ? origin !== undefined && !ours.includes(origin) : site !== 'same-origin')
    throw new Refusal(
      403,
      'forged_form',
      'The form is from another site. Load the page here, and send it from there.',
    );
}

/** The token is derived from the cookie, so any control plane can check it. */
export function csrfTokenOf(cookie: string): string {
  return createHmac('sha256', cookie).update('csrf').digest('hex');
}

export function hasCsrfToken(form: unknown, cookie: string): boolean {
  const given = Buffer.from(Signed.safeParse(form).data?.csrf ?? '');
  const wanted = Buffer.from(csrfTokenOf(cookie));
  return given.length === wanted.length && timingSafeEqual(given, wanted);
}

export function requireCsrfToken(form: unknown, cookie: string): void {
  if (!hasCsrfToken(form, cookie))
    throw new Refusal(
      403,
      'stale_form',
      'The form is from an earlier login. Load the page again, and send it from there.',
    );
}
