import { tracer } from '../../shared/tracing/tracing.ts';
import { readClaim, traceOf } from '../store/claims.ts';
import type { Db } from '../store/database.ts';
import { readItem } from '../store/items.ts';
import { stagesOfClaim } from '../store/stages.ts';
import { now } from '../store/values.ts';

/** Sends the span of a claim that has ended. It is made from the records, so it is whole whichever processes have restarted. */
export async function recordClaimSpan(db: Db, id: string): Promise<void> {
  const claim = await readClaim(db, id);
  const trace = traceOf(claim);
  if (!trace) return;
  const { queue, ordinal, status, code, host, workflowId, createdAt: startedAt } = claim;
  const { factory, number, repository } = await readItem(db, claim.item);
  const endedAt = claim.endedAt ?? now();
  const attributes = {
    'outerlayer.factory': factory,
    'outerlayer.item': number,
    'outerlayer.claim': ordinal,
    'outerlayer.repository': repository,
    'outerlayer.host': host ?? undefined,
    'outerlayer.status': status,
    'outerlayer.cost_usd': claim.costUsd ?? undefined,
    'temporal.workflow_id': workflowId,
  };
  const errorCode = (status === 'failed' && code) || undefined;
  tracer.record({ name: `${queue} claim`, ...trace, startedAt, endedAt, attributes, errorCode });
  const [first] = await stagesOfClaim(db, id);
  tracer.record({
    name: 'waiting for a runner',
    parent: trace.own,
    startedAt,
    endedAt: first?.at ?? endedAt,
  });
}
