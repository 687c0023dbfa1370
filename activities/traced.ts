import { findItem, itemId } from '../control/store/items.ts';
import type { Db } from '../control/store/database.ts';
import type { ClaimRef } from '../shared/temporal/contracts.ts';
import { isTracing, tracer } from '../shared/tracing/tracing.ts';

/** Those whose cause is no member's request. */
const STARTERS = ['runSchedule', 'watchRepository'];

/** Runs a control plane's activity in the trace of its claim, or else of what last woke its item. */
export async function traced<Result>(
  db: Db,
  name: string,
  ref: Partial<ClaimRef> | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  if (!isTracing()) return work();
  const { factory, item, claim, trace } = ref ?? {};
  const parent = claim || !factory || !item ? trace : (await findItem(db, itemId({ factory, item })))?.trace;
  const attributes = { 'outerlayer.factory': factory, 'outerlayer.item': item };
  return tracer.under(parent, () =>
    tracer.span(name, { attributes, ...(STARTERS.includes(name) && { startsTrace: true }) }, work),
  );
}
