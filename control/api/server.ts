import Fastify, {
  type FastifyError,
  type FastifyInstance,
  type FastifyReply,
  type FastifyRequest,
} from 'fastify';
import { serializerCompiler, validatorCompiler } from 'fastify-type-provider-zod';
import { BYTES, type Route } from '../../shared/api/route.ts';
import { routes, type RouteName } from '../../shared/api/routes.ts';
import { hasCode, messageOf, Refusal, UsageError } from '../../shared/errors.ts';
import { MAX_JSON_BYTES } from '../../shared/limits.ts';
import { cut, oneLine, printable } from '../../shared/text.ts';
import type { Services } from '../services.ts';
import { isDiskFull, isOutage } from '../store/outages.ts';
import { authenticate } from './authorize.ts';
import { dispatch, noteRefusal, secretOf } from './dispatch.ts';
import { addOperatorRoutes } from './operator-routes.ts';
import { addWebhooks } from './webhooks.ts';

const MAX_MESSAGE_LENGTH = 1000;

/** `toPages` answers a browser that asks for a wrong address, where a program gets JSON. */
export function createServer(
  services: Services,
  toPages: (request: FastifyRequest, reply: FastifyReply) => Promise<void>,
): FastifyInstance {
  const refuse = (error: FastifyError | Refusal, request: FastifyRequest, reply: FastifyReply): void => {
    const refusal = refusalOf(services, error, request.routeOptions.bodyLimit);
    const { status, code } = refusal;
    // The route's pattern, since a path or a query can hold a user's text.
    const route = `${request.method} ${request.routeOptions.url ?? ''}`;
    if (status < 500) services.log.info({ route, status, code, from: request.ip }, 'A request was refused');
    sendRefusal(reply, refusal);
  };
  const server = Fastify({
    bodyLimit: MAX_JSON_BYTES,
    forceCloseConnections: true,
    routerOptions: { maxParamLength: 2000 },
    frameworkErrors: (error, request, reply) => {
      if (wantsPage(request)) toPages(request, reply).catch(() => refuse(error, request, reply));
      else refuse(error, request, reply);
    },
  });
  server.setValidatorCompiler(validatorCompiler);
  server.setSerializerCompiler(serializerCompiler);
  server.setErrorHandler(refuse);
  server.setNotFoundHandler(async (request, reply) => {
    if (wantsPage(request)) return toPages(request, reply);
    const { method, url } = request;
    sendRefusal(
      reply,
      new Refusal(404, 'no_such_route', `This server has no ${method} ${url}. Check its version.`),
    );
  });
  addOperatorRoutes(server, services);
  const names = Object.keys(routes) as RouteName[];
  const takesBytes = (name: RouteName): boolean => (routes[name] as Route).body === BYTES;
  void server.register(async (scope) => {
    for (const name of names) if (!takesBytes(name)) addRoute(scope, services, name);
  });
  void server.register(async (scope) => {
    // Whatever its media type, the handler reads the body as a stream.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', (_request, _stream, done) => done(null));
    for (const name of names.filter(takesBytes)) addRoute(scope, services, name);
  });
  void server.register(async (scope) => addWebhooks(scope, services));
  return server;
}

function wantsPage({ method, headers }: FastifyRequest): boolean {
  return method === 'GET' && headers.accept?.startsWith('text/html') === true;
}

export async function listen(server: FastifyInstance, host: string, port: number): Promise<string> {
  try {
    return await server.listen({ host, port });
  } catch (error) {
    if (hasCode(error, 'EADDRINUSE')) {
      throw new UsageError(
        `Port ${port} on ${host} is in use. Stop what listens there, or choose another port.`,
      );
    }
    if (!hasCode(error, 'EACCES', 'EADDRNOTAVAIL', 'ENOTFOUND')) throw error;
    throw new UsageError(
      `Cannot listen on ${host}:${port} (${messageOf(error)}). Choose another address or port.`,
    );
  }
}

function addRoute(scope: FastifyInstance, services: Services, name: RouteName): void {
  const route: Route = routes[name];
  const [method = '', url = ''] = name.split(' ');
  const { params, query, body, reply: answer } = route;
  scope.route({
    method,
    url,
    ...(body !== BYTES && route.maxBytes && { bodyLimit: route.maxBytes }),
    schema: {
      ...(params && { params }),
      ...(query && { querystring: query }),
      ...(body && body !== BYTES && { body }),
      ...(answer !== BYTES && { response: { 200: answer } }),
    } as object,
    // A caller with no right to the route is refused for that, before its JSON is read and whatever is wrong with its request.
    onRequest: async (request) => {
      if (method !== 'GET' && body !== BYTES) await authenticate(services.db, secretOf(request), route);
    },
    attachValidation: true,
    handler: async (request, reply) => {
      if (request.validationError) {
        await authenticate(services.db, secretOf(request), route);
        throw request.validationError;
      }
      const result = await dispatch(services, name, route, request).catch(async (error: unknown) => {
        if (error instanceof Refusal) await noteRefusal(services, name, request, error);
        throw error;
      });
      request.raw.resume();
      if (answer === BYTES)
        reply.type('application/octet-stream').header('x-content-type-options', 'nosniff');
      return reply.send(result);
    },
  });
}

function refusalOf({ log }: Services, error: FastifyError | Refusal, maxBytes: number): Refusal {
  if (hasCode(error, 'blobs_away')) log.error({ error: error.message }, 'A request failed');
  if (error instanceof Refusal) return error;
  if (error.statusCode === 413) {
    return new Refusal(
      413,
      'too_large',
      `A JSON body may have at most ${maxBytes / 2 ** 20} MiB here. Send less.`,
    );
  }
  if (error.statusCode !== undefined && error.statusCode < 500) {
    return new Refusal(error.statusCode, 'bad_request', error.message);
  }
  if (!hasCode(error, 'ECONNRESET')) log.error({ err: error }, 'A request failed');
  if (isDiskFull(error))
    return new Refusal(
      503,
      'disk_full',
      "The control plane's disk is full. Free some space, and it goes on.",
    );
  if (isOutage(error)) return new Refusal(503, 'store_away', 'The database does not answer. Try again.');
  return new Refusal(500, 'internal', 'The control plane failed. Its log has the cause.');
}

/** The rest of the body is drained. Closing on a caller who is still sending would lose them the refusal. */
function sendRefusal(reply: FastifyReply, { status, code, message }: Refusal): void {
  reply.request.raw.resume();
  void reply
    .removeHeader('connection')
    .status(status)
    .type('application/json')
    .send({ code, message: cut(oneLine(printable(message)), MAX_MESSAGE_LENGTH) });
}
