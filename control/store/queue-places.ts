/** The queues as people see them. */
import type { MergeQueue, MergeStatus, QueuePlace, Queues } from '../../shared/schemas/merge-queue.ts';
import { mergeQueueWorkflowId } from '../../shared/temporal/names.ts';
import type { Db } from './database.ts';
import {
  findMergeRequest,
  queuedRequests,
  queuesOf,
  type MergeCheck,
  type MergeRequest,
} from './merge-requests.ts';
import { rowsIn } from './rows.ts';
import type { PullRequestRow } from './tables.ts';
import { claimsInOrder } from './turns.ts';

const MAX_LISTED = 200;

const STATES: Record<MergeCheck['state'], QueuePlace['state']> = {
  running: 'checking',
  passed: 'passed',
  failed: 'failed',
  broken: 'failed',
  conflict: 'failed',
};

export function stateOf({ state, check }: MergeRequest): Pick<QueuePlace, 'state' | 'with'> {
  if (state === 'landing' || !check) return { state: state === 'landing' ? state : 'waiting', with: [] };
  return { state: STATES[check.state], with: check.with };
}

/** By the item's number. */
export async function queuePlaces(db: Db, factory: string): Promise<Map<number, QueuePlace>> {
  const places = new Map<number, QueuePlace>();
  for (const { items } of queuesFrom(await queuedRequests(db, factory)))
    for (const { item, title: _title, ...place } of items)
      if (place.place > (places.get(item)?.place ?? 0)) places.set(item, place);
  return places;
}

/** Given the item's pull requests, it says why the item left only while one of them is still open at the same head. */
export async function queueStatusOf(
  db: Db,
  item: string,
  pulls?: PullRequestRow[],
): Promise<Omit<MergeStatus, 'merges'>> {
  const request = await findMergeRequest(db, item);
  if (!request || request.state === 'landed') return {};
  if (request.state !== 'left')
    return { queued: (await queuePlaces(db, request.factory)).get(request.number) };
  const isAsked = ({ state, head }: PullRequestRow): boolean =>
    state === 'open' && request.pulls.some((asked) => asked.head === head);
  const stands = pulls?.some(isAsked) ?? true;
  return stands ? { leftQueue: request.left } : {};
}

export async function readQueues(db: Db, factory: string): Promise<Queues> {
  const [requests, titled, claims] = [
    await queuedRequests(db, factory),
    await rowsIn(db, 'items', { factory, listState: 'merging' }).select(['number', 'title']).execute(),
    await claimsInOrder(db, factory),
  ];
  const merges = queuesFrom(requests, new Map(titled.map(({ number, title }) => [number, title])));
  const lists = [claims, ...merges.map(({ items }) => items)];
  const omitted = lists.reduce((sum, list) => sum + list.splice(MAX_LISTED).length, 0);
  return { claims, merges, omitted };
}

function queuesFrom(requests: MergeRequest[], titles?: Map<number, string>): MergeQueue[] {
  const queues = new Map<string, MergeQueue>();
  for (const request of requests) {
    const { number: item, by, check } = request;
    for (const ref of queuesOf(request)) {
      const workflowId = mergeQueueWorkflowId(ref);
      const queue = queues.get(workflowId) ?? {
        repository: ref.repository,
        branch: ref.branch,
        workflowId,
        items: [],
      };
      queues.set(workflowId, queue);
      const title = titles?.get(item) ?? '';
      queue.items.push({
        item,
        title,
        place: queue.items.length + 1,
        ...stateOf(request),
        claim: check?.claim,
        by,
      });
    }
  }
  return [...queues.values()].sort((a, b) => a.workflowId.localeCompare(b.workflowId));
}
