import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { Refusal } from '../../shared/errors.ts';
import { noteObservation } from '../automations/watch.ts';
import { observeForRequest } from '../evidence/recording.ts';
import { forgeRefused } from '../forges/errors.ts';
import { holdsBases } from '../items/against-base.ts';
import { refuseIfClosed } from '../items/refuse-if-closed.ts';
import { readGoverning } from '../repositories/governing.ts';
import { ifReadable } from '../repositories/unreadable.ts';
import { pullsToMerge, type MergeOrder } from './objections.ts';
import { changeItem, type Services } from '../services.ts';
import { claimUnderWay } from '../store/claims.ts';
import type { Db, Tx } from '../store/database.ts';
import {
  findMergeRequest,
  findQueued,
  nextOrdinal,
  queuedRequests,
  saveMergeRequest,
  wakeQueues,
  withoutClaim,
  type MergeRequest,
  type PullToLand,
} from '../store/merge-requests.ts';
import { pullRequestsOfItem } from '../store/pull-requests.ts';
import { lockRepository, repositoryId } from '../store/repositories.ts';
import type { ItemRow } from '../store/tables.ts';
import { newId } from '../store/values.ts';
import { stopCheck } from './checks.ts';
import { sharesQueue } from './rule.ts';

const WAIT_MS = 20_000;

/** Puts the item into the queue of each of its bases. Returns false when an earlier request has merged or queued it. */
export async function requestMerge(
  services: Services,
  item: ItemRow,
  order: MergeOrder,
  waits: boolean,
): Promise<boolean> {
  await requireIdle(services.db, item);
  const atOnce = waits ? await pullsThatLandAtOnce(services, item, order) : undefined;
  const pulls = atOnce ?? (await readPulls(services, item, order));
  if (pulls.length === 0) return false;
  const check = atOnce && withoutClaim('passed');
  return changeItem(services, item.id, (tx, locked) => enqueue(tx, locked, { pulls, check }, order));
}

/** For many items at once. The forge is read by the queue, which decides again. */
export async function queueMerge(services: Services, id: string, order: MergeOrder): Promise<void> {
  const pulls = await pullsToMerge(services, id, order);
  if (pulls.length > 0) await changeItem(services, id, (tx, item) => enqueue(tx, item, { pulls }, order));
}

/** Where the records say that no check is needed, the forge is read only once: by the landing, which decides again. */
async function pullsThatLandAtOnce(
  services: Services,
  item: ItemRow,
  order: MergeOrder,
): Promise<PullToLand[] | undefined> {
  if (!(await holdsBases(services, item)) || (await queuedRequests(services.db, item.factory)).length > 0)
    return undefined;
  const pulls = await pullsToMerge(services, item.id, order).catch(() => []);
  return pulls.length > 0 ? pulls : undefined;
}

async function readPulls(services: Services, item: ItemRow, order: MergeOrder): Promise<PullToLand[]> {
  await ifReadable(services, readGoverning(services, item.factory));
  const observation = await observeForRequest(services, item);
  await noteObservation(services, item.id, observation);
  for (const { name, reason } of observation.unread)
    throw forgeRefused(`${name} cannot be read, so nothing was merged. ${reason}`);
  return pullsToMerge(services, item.id, order);
}

/** Returns once the item has left the queue or waits for a check, and refuses as the queue did. */
export async function awaitLanding({ db }: Services, { id, factory }: ItemRow): Promise<void> {
  for (const startedAt = Date.now(); Date.now() < startedAt + WAIT_MS;) {
    await sleep(10 + (Date.now() - startedAt) / 20);
    const queued = await queuedRequests(db, factory);
    const at = queued.findIndex(({ item }) => item === id);
    const own = queued[at];
    if (!own) break;
    const isChecking = queued
      .slice(0, at + 1)
      .some((one) => sharesQueue(one, own) && one.check?.state === 'running');
    if (isChecking || (await claimUnderWay(db, id))) return;
  }
  const { state, left } = (await findMergeRequest(db, id)) ?? {};
  if (state === 'left' && left)
    throw new Refusal(left.code === 'forge_refused' ? 424 : 409, left.code, left.reason);
}

export async function enqueue(
  tx: Tx,
  item: ItemRow,
  { pulls, check, automatic }: Pick<MergeRequest, 'pulls' | 'check' | 'automatic'>,
  { method, anyway, by, member }: Omit<MergeOrder, 'heads'>,
): Promise<boolean> {
  const earlier = await findQueued(tx, item.id);
  const isSame = isDeepStrictEqual(earlier?.pulls, pulls);
  // A member's own request takes the place over, and needs no more than any other.
  if (earlier?.automatic && isSame) await saveMergeRequest(tx, { ...earlier, automatic, method, by, member });
  if (earlier?.state === 'landing' || (isSame && (anyway === undefined || earlier?.anyway !== undefined)))
    return false;
  // An earlier request may have landed since the forge was read.
  if (!(await pullRequestsOfItem(tx, item.id)).some(({ state }) => state === 'open')) return false;
  await requireIdle(tx, item);
  if (earlier) {
    await stopCheck(tx, item, earlier);
    await wakeQueues(tx, item.factory, earlier.pulls);
  }
  for (const id of pulls.map(({ repository }) => repositoryId(item.factory, repository)).sort())
    await lockRepository(tx, id);
  const { factory, number } = item;
  const ordinal = await nextOrdinal(tx, factory);
  const request: MergeRequest = {
    id: newId(),
    item: item.id,
    factory,
    number,
    state: 'queued',
    ordinal,
    pulls,
    check,
    automatic,
    method,
    anyway,
    by,
    member,
  };
  await saveMergeRequest(tx, request);
  await wakeQueues(tx, factory, pulls);
  return true;
}

async function requireIdle(db: Db, item: ItemRow): Promise<void> {
  refuseIfClosed(item);
  const claim = await claimUnderWay(db, item.id);
  if (!claim) return;
  throw new Refusal(
    409,
    'claim_under_way',
    `A claim of item ${item.number} is ${claim.status}, and may change the branch or the verdict. Wait for it, or cancel it.`,
  );
}
