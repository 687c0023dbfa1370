import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import type { Route } from '../../shared/api/route.ts';
import { routes, type RouteName } from '../../shared/api/routes.ts';
import type { Reply } from '../../shared/client/client.ts';
import { Refusal } from '../../shared/errors.ts';
import type { Factory, Permission } from '../../shared/schemas/accounts.ts';
import { nameOf } from '../accounts/identity.ts';
import { answer } from '../api/dispatch.ts';
import type { Services } from '../services.ts';
import { readFactory } from '../store/factories.ts';
import { keyView } from '../store/keys.ts';
import { keyOfLogin } from '../store/logins.ts';
import { IdempotentReply } from '../store/replies.ts';
import { csrfTokenOf, requireCsrfToken } from './csrf.ts';

/** The member behind a browser's request. */
export interface Visitor {
  name: string;
  factory: Factory;
  permissions: Permission[];
  csrfToken: string;
  /** Calls the API with their key, so a page can do no more than the key can. The route's schemas check the parts. */
  call<Name extends RouteName>(name: Name, parts?: Parts): Promise<Reply<Name>>;
}

interface Parts {
  params?: unknown;
  query?: unknown;
  body?: unknown;
  /** JSON that tells this call from the form's other calls of the route. By default, that is all the parts. */
  identity?: unknown;
}

const FactoryParams = z.object({ factory: z.string().optional() });
const Once = z.object({ once: z.string().min(1) });

/** Over HTTPS, the prefix keeps a neighbouring host from setting the cookie. */
export function cookieOf({ publicUrl }: Services): { name: string; secure: boolean } {
  const secure = publicUrl.startsWith('https:');
  return { name: secure ? '__Host-outerlayer' : 'outerlayer', secure };
}

/** Refuses a request with no login, one for another factory's page, and a form without its token. */
export async function visitorOf(services: Services, request: FastifyRequest): Promise<Visitor> {
  const visitor = await findVisitor(services, request);
  const { factory } = FactoryParams.parse(request.params);
  if (!visitor || (factory !== undefined && factory !== visitor.factory.slug))
    throw new Refusal(401, 'no_login', 'Log in as a member of this factory.');
  if (request.method === 'POST') requireCsrfToken(request.body, cookieIn(services, request));
  return visitor;
}

export async function findVisitor(services: Services, request: FastifyRequest): Promise<Visitor | undefined> {
  const cookie = cookieIn(services, request);
  const key = await keyOfLogin(services.db, 'browser', cookie);
  if (!key?.factory) return undefined;
  const once = Once.safeParse(request.body).data?.once;
  return {
    name: nameOf(key),
    factory: await readFactory(services.db, key.factory),
    permissions: keyView(key).permissions,
    csrfToken: csrfTokenOf(cookie),
    async call<Name extends RouteName>(name: Name, parts: Parts = {}) {
      const route: Route = routes[name];
      const parsed = {
        credential: key,
        params: route.params?.parse(parts.params) ?? {},
        query: route.query?.parse(parts.query ?? {}),
        body: typeof route.body === 'object' ? route.body.parse(parts.body) : parts.body,
        // A form that is sent twice, as by a double click, has its effect once.
        kept:
          once === undefined
            ? undefined
            : new IdempotentReply(cookie, JSON.stringify([once, name, parts.identity ?? parts]), name),
      };
      return (await answer(services, name, route, parsed)) as Reply<Name>;
    },
  };
}

/** For a page that shows a refusal itself. One for an ended login is left to the login page. */
export function orRefusal<Result>(call: Promise<Result>): Promise<Result | Refusal> {
  return call.catch((error: unknown) => {
    if (error instanceof Refusal && error.status !== 401) return error;
    throw error;
  });
}

/** A request that is refused early has no parsed cookies. */
export function cookieIn(services: Services, request: FastifyRequest): string {
  return request.cookies?.[cookieOf(services).name] ?? '';
}
