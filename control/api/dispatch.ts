import type { FastifyRequest } from 'fastify';
import { BYTES, type Route } from '../../shared/api/route.ts';
import type { RouteName } from '../../shared/api/routes.ts';
import type { Refusal } from '../../shared/errors.ts';
import { auditAccess } from '../claims/audit.ts';
import { transact, type Services } from '../services.ts';
import type { Tx } from '../store/database.ts';
import { lockFactory } from '../store/factories.ts';
import { lockItem } from '../store/items.ts';
import { findKey, type Credential } from '../store/keys.ts';
import { IdempotentReply } from '../store/replies.ts';
import { authorize, type Grant, type Target } from './authorize.ts';
import type { Call, Handlers } from './handler.ts';
import { adminHandlers } from './handlers/admin.ts';
import { automationHandlers } from './handlers/automations.ts';
import { batchHandlers } from './handlers/batches.ts';
import { claimHandlers } from './handlers/claims.ts';
import { commentHandlers } from './handlers/comments.ts';
import { conversationHandlers } from './handlers/conversation.ts';
import { evidenceHandlers } from './handlers/evidence.ts';
import { hostHandlers } from './handlers/hosts.ts';
import { itemHandlers } from './handlers/items.ts';
import { mergeHandlers } from './handlers/merges.ts';
import { patchHandlers } from './handlers/patches.ts';
import { pullRequestHandlers } from './handlers/pull-requests.ts';
import { reportHandlers } from './handlers/report.ts';
import { repositoryHandlers } from './handlers/repositories.ts';
import { reviewHandlers } from './handlers/review.ts';
import { runnerHandlers } from './handlers/runner.ts';
import { scheduleHandlers } from './handlers/schedules.ts';
import { sessionHandlers } from './handlers/sessions.ts';
import { traced } from './traced.ts';

const handlers: Handlers<RouteName> = {
  ...adminHandlers,
  ...automationHandlers,
  ...batchHandlers,
  ...commentHandlers,
  ...conversationHandlers,
  ...hostHandlers,
  ...itemHandlers,
  ...claimHandlers,
  ...mergeHandlers,
  ...patchHandlers,
  ...pullRequestHandlers,
  ...reportHandlers,
  ...repositoryHandlers,
  ...evidenceHandlers,
  ...reviewHandlers,
  ...runnerHandlers,
  ...scheduleHandlers,
  ...sessionHandlers,
};

type AnyHandler = (call: Grant & Record<'services' | 'params' | 'query' | 'body', unknown>) => unknown;
type AnyWrite = (tx: Tx, grant: Grant) => Promise<unknown>;

/** A request that has passed its route's schemas, with the caller's credential. */
export interface ParsedRequest {
  credential: Credential;
  params: unknown;
  query: unknown;
  body: unknown;
  kept: IdempotentReply | undefined;
  /** The caller's own span. */
  traceparent?: string | undefined;
}

export function dispatch(
  services: Services,
  name: RouteName,
  route: Route,
  request: FastifyRequest,
): Promise<unknown> {
  const { params, query } = request;
  const body = route.body === BYTES ? request.raw : request.body;
  const kept = route.keepsNoReply ? undefined : idempotentReplyOf(request);
  return answer(services, name, route, {
    credential: secretOf(request),
    params,
    query,
    body,
    kept,
    traceparent: request.headers.traceparent?.toString(),
  });
}

/** Authorizes a request and runs its handler. The API and the pages both go through here. */
export async function answer(
  services: Services,
  name: RouteName,
  route: Route,
  request: ParsedRequest,
): Promise<unknown> {
  const { credential, params, query, body, traceparent } = request;
  const grant = await authorize(services.db, credential, route, params as Target);
  const handle = (): unknown => (handlers[name] as AnyHandler)({ ...grant, services, params, query, body });
  if (name.startsWith('GET ')) return handle();
  return traced(services.db, name, grant, traceparent, () =>
    answerWrite(services, route, request, grant, handle),
  );
}

async function answerWrite(
  services: Services,
  route: Route,
  { credential, params, kept }: ParsedRequest,
  grant: Grant,
  handle: () => unknown,
): Promise<unknown> {
  const earlier = await kept?.find(services.db);
  if (earlier !== undefined) return earlier;
  const handled = await handle();
  if (typeof handled !== 'function') return handled;
  const write = handled as AnyWrite;
  const commit = transact(services, async (tx) => {
    const locked = grant.item && (await lockItem(tx, grant.item.id, { byHost: grant.key.kind === 'runner' }));
    if (!locked && grant.factory) await lockFactory(tx, grant.factory);
    const reply = (await write(tx, await authorize(tx, credential, route, params as Target, locked))) ?? {};
    await kept?.store(tx, reply);
    return reply;
  });
  // A duplicate may have committed meanwhile. This one was then undone, whatever it failed on.
  return commit.catch(async (error: unknown) => (await kept?.find(services.db)) ?? Promise.reject(error));
}

/** A refusal of repository access is an audit event, whether the handler or `authorize` gave it. */
export async function noteRefusal(
  { db }: Services,
  name: RouteName,
  request: FastifyRequest,
  { code }: Refusal,
): Promise<void> {
  if (name !== 'POST /v1/claims/:claim/access') return;
  const key = await findKey(db, secretOf(request));
  const { params, body } = request as unknown as Call<typeof name>;
  if (key) await auditAccess(db, { ...params, ...body, key }, code);
}

export function secretOf({ headers }: FastifyRequest): string {
  return /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
}

function idempotentReplyOf(request: FastifyRequest): IdempotentReply | undefined {
  const key = request.headers['idempotency-key'];
  if (!key) return undefined;
  return new IdempotentReply(
    secretOf(request),
    String(key),
    JSON.stringify([request.method, request.url, request.body]),
  );
}
