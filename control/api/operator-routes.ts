import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import type { Route } from '../../shared/api/route.ts';
import type { Services } from '../services.ts';
import { findKey } from '../store/keys.ts';
import { authorize } from './authorize.ts';
import { secretOf } from './dispatch.ts';
import type { Metrics } from './metrics.ts';

export const METRICS_ROUTE: Route = {
  summary: "Read the metrics of the key's factory, or with the server administrator's key of every factory",
  permission: 'hosts.read',
  reply: z.string(),
};

/** What monitors and tools ask for. Its code is loaded when first asked for, so that it slows no start. */
export function addOperatorRoutes(server: FastifyInstance, services: Services): void {
  const { db } = services;
  let metrics: Metrics | undefined;
  let document: object | undefined;

  server.get('/healthz', async () => {
    await db.selectFrom('factories').select('slug').limit(1).execute();
    return {};
  });

  server.get('/openapi.json', async () => (document ??= (await import('./openapi.ts')).describeApi()));

  server.get('/metrics', async (request, reply) => {
    const secret = secretOf(request);
    const permission =
      (await findKey(db, secret))?.kind === 'admin' ? 'server.admin' : METRICS_ROUTE.permission;
    const { factory } = await authorize(db, secret, { ...METRICS_ROUTE, permission }, {});
    const { Metrics } = await import('./metrics.ts');
    metrics ??= new Metrics(db);
    return reply.type(metrics.contentType).send(await metrics.read(factory));
  });

  server.addHook('onResponse', ({ method, routeOptions: { url } }, { statusCode, elapsedTime }, done) => {
    if (url !== undefined) metrics?.noteRequest(`${method} ${url}`, statusCode, elapsedTime);
    done();
  });
}
