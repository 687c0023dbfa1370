import type { RouteName } from '../../shared/api/routes.ts';
import { isTracing, tracer } from '../../shared/tracing/tracing.ts';
import { readClaim, traceOf } from '../store/claims.ts';
import type { Db } from '../store/database.ts';
import type { Grant } from './authorize.ts';

/**
 * A write by a member or by CI starts a trace, or goes on with the caller's. What a claim's host or agent sends is too
 * frequent for spans of its own, but the calls to a forge that it causes count under the claim.
 */
export async function traced<Result>(
  db: Db,
  name: RouteName,
  { key, factory, item, claim }: Grant,
  parent: string | undefined,
  write: () => Promise<Result>,
): Promise<Result> {
  if (!isTracing()) return write();
  if (key.kind === 'member' || key.kind === 'ci') {
    const attributes = { 'outerlayer.factory': factory, 'outerlayer.item': item?.number };
    return tracer.span(name, { parent, attributes, startsTrace: true }, write);
  }
  const own = key.claim === null ? claim : await readClaim(db, key.claim);
  return tracer.under(own && traceOf(own)?.own, write);
}
