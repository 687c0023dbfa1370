import type { Verdict } from '../../shared/schemas/evidence.ts';
import type { LeftQueue } from '../../shared/schemas/merge-queue.ts';
import type { MergeMethod } from '../../shared/schemas/review.ts';
import type { QueueRef } from '../../shared/temporal/contracts.ts';
import { QUEUE_CHANGED_SIGNAL } from '../../shared/temporal/messages.ts';
import { MERGE_QUEUE_WORKFLOW, mergeQueueWorkflowId } from '../../shared/temporal/names.ts';
import type { Db, Tx } from './database.ts';
import type { Report } from './evidence.ts';
import { storeListState } from './list-state.ts';
import { queueMessage } from './outbox.ts';
import { lockRepository, repositoryId } from './repositories.ts';
import type { MergeRequestRow } from './review-tables.ts';
import { findRow, rowsIn, upsert } from './rows.ts';
import type { PullRequestRow } from './tables.ts';

export type PullToLand = Pick<PullRequestRow, 'repository' | 'number' | 'branch' | 'base' | 'head'>;

/** What a check covers. Its result stands for as long as merging the item would give the same. */
export interface Checked {
  /** By repository, the tree that the merge results in. */
  trees: Record<string, string>;
  /** A hash of the validators and the recipe. */
  rules: string;
}

export interface MergeCheck extends Checked {
  /** `broken` says nothing of the change, as when the host was lost. `conflict` needed no claim. */
  state: 'running' | 'passed' | 'failed' | 'broken' | 'conflict';
  /** The items ahead that the trees hold. */
  with: number[];
  /** Absent when there was nothing to run. */
  claim?: string | undefined;
  /** Counts the checks of the same trees and rules, from 1. */
  attempt: number;
  failure?: Report | undefined;
}

/** A member's newest request to merge an item. It is in the queues of its pull requests' bases until it has landed or left. */
export interface MergeRequest extends Omit<MergeRequestRow, 'details'> {
  id: string;
  /** Those that are still to be merged. The queue of the first one acts for all. */
  pulls: PullToLand[];
  method?: MergeMethod | undefined;
  anyway?: string | undefined;
  by: string;
  /** The member's id. */
  member: string | null;
  check?: MergeCheck | undefined;
  /** Set when auto-merge made it. `forgeChecks` is how those stood then. */
  automatic?: { forgeChecks: string } | undefined;
  /** What was decided as it began to land. `reason` is `anyway`, where the merge needed one. */
  landing?: Pick<Checked, 'trees'> & { verdict: Verdict; reason?: string | undefined };
  /** How often git or a forge has failed on it, outages aside. */
  errors?: number;
  /** Why it left, or is to leave if its landing has not merged it. */
  left?: LeftQueue | undefined;
}

const IN_QUEUE: MergeRequest['state'][] = ['queued', 'landing'];

/** An automatic request that left for one of these is made again at the same heads. After a cancel or a refusal it is not. */
export const PASSING_CAUSES: string[] = ['claim_under_way', 'reason_required', 'auto_merge_held'];

export async function findMergeRequest(db: Db, item: string): Promise<MergeRequest | undefined> {
  const row = await findRow(db, 'mergeRequests', { item });
  return row && parse(row);
}

export async function findQueued(db: Db, item: string): Promise<MergeRequest | undefined> {
  const request = await findMergeRequest(db, item);
  return request && IN_QUEUE.includes(request.state) ? request : undefined;
}

/** Those of all the factory's queues, in one order, so that no two items wait for each other. */
export async function queuedRequests(db: Db, factory: string): Promise<MergeRequest[]> {
  const rows = await rowsIn(db, 'mergeRequests', { factory })
    .selectAll()
    .where('state', 'in', IN_QUEUE)
    .orderBy('ordinal')
    .orderBy('number')
    .execute();
  const rank = ({ state, anyway }: MergeRequest): number =>
    state === 'landing' ? 0 : anyway === undefined ? 2 : 1;
  return rows.map(parse).sort((a, b) => rank(a) - rank(b));
}

export async function nextOrdinal(tx: Tx, factory: string): Promise<number> {
  const { last } = await rowsIn(tx, 'mergeRequests', { factory })
    .select((row) => row.fn.max<number | null>('ordinal').as('last'))
    .where('state', 'in', IN_QUEUE)
    .executeTakeFirstOrThrow();
  return (last ?? 0) + 1;
}

/** The item must be locked. */
export async function saveMergeRequest(tx: Tx, request: MergeRequest): Promise<void> {
  const { item, factory, number, state, ordinal, ...details } = request;
  const row = { item, factory, number, state, ordinal, details: JSON.stringify(details) };
  await upsert(tx, 'mergeRequests', ['item'], row);
  await storeListState(tx, item);
}

/** It covers no trees, so the next line-up replaces it. */
export function withoutClaim(state: 'passed' | 'conflict', ahead: number[] = []): MergeCheck {
  return { state, trees: {}, rules: '', with: ahead, attempt: 1 };
}

export function queuesOf({ factory, pulls }: MergeRequest): QueueRef[] {
  return pulls.map(({ repository, base }) => ({ factory, repository, branch: base }));
}

/** Signals each queue that holds an item of one of these repositories. */
export async function wakeQueues(tx: Tx, factory: string, of: { repository: string }[]): Promise<void> {
  const names = new Set(of.map(({ repository }) => repository));
  const queues = (await queuedRequests(tx, factory))
    .filter(({ pulls }) => pulls.some(({ repository }) => names.has(repository)))
    .flatMap(queuesOf);
  const byId = new Map(queues.map((queue) => [mergeQueueWorkflowId(queue), queue]));
  for (const [workflowId, input] of [...byId].sort(([a], [b]) => a.localeCompare(b))) {
    await lockRepository(tx, repositoryId(factory, input.repository));
    const signal = { name: QUEUE_CHANGED_SIGNAL } as const;
    await queueMessage(tx, { workflowType: MERGE_QUEUE_WORKFLOW, workflowId, input, signal });
  }
}

function parse({ details, ...columns }: MergeRequestRow): MergeRequest {
  return { ...(JSON.parse(details) as MergeRequest), ...columns };
}
