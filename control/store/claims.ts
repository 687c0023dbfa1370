import { CANCELLED_REASON } from '../../shared/claims/reason.ts';
import { hasEnded, isMergeClaim } from '../../shared/claims/status.ts';
import type { Automation } from '../../shared/schemas/automations.ts';
import type {
  Candidate,
  ClaimRepository,
  PlannedCheck,
  PlannedTests,
  ClaimKind,
} from '../../shared/schemas/claims.ts';
import type { Stage } from '../../shared/schemas/evidence.ts';
import type { PlannedJudge } from '../../shared/schemas/judge.ts';
import type { AgentChoices } from '../../shared/schemas/settings.ts';
import type { StageName } from '../../shared/stages.ts';
import { SIGNALS } from '../../shared/temporal/messages.ts';
import { claimWorkflowId } from '../../shared/temporal/names.ts';
import type { Traceparent } from '../../shared/tracing/tracer.ts';
import { tracer } from '../../shared/tracing/tracing.ts';
import { choicesColumn, choicesOf, withDefaults } from './choices.ts';
import type { Db, Tx } from './database.ts';
import type { JudgeFailure, KeptPass } from './judgements.ts';
import { storeListState } from './list-state.ts';
import { queueSignal } from './outbox.ts';
import { findRow, rowsIn } from './rows.ts';
import type { ClaimRow, ItemRow } from './tables.ts';
import { holdOf } from './turns.ts';
import { flag, newId, now } from './values.ts';

/** What a claim is to do, and who asked for it. */
export interface ClaimRequest {
  queue: ClaimKind;
  runsAgent: boolean;
  /** Set for a rerun of one stage. */
  only?: Stage | undefined;
  /** The name that the item shows. */
  requestedBy: string;
  /** The id of the member who asked, if one did. */
  requester: string | null;
  /** The automations that started the claim. It may fetch and push only while one of them is on. */
  automations: Automation[];
  /** Its agent starts a new session. */
  fresh?: true | undefined;
  /** It takes over from a claim whose host was lost. */
  takesOver?: true | undefined;
  /** The `staleKey` of the proofs and checks that the claim was started to record again. */
  rerecords?: string | undefined;
  /** The `candidateKey` of the heads that failed with their base, which is merged in for this claim's agent. */
  repairs?: string | undefined;
  /** What a claim of the merge queue checks. */
  merge?: MergeToCheck | undefined;
}

export interface MergeToCheck {
  candidate: Candidate;
  /** By repository, how to make the candidate's commit again. Absent for what has landed, which the origin has. */
  recipes?: Record<string, MergeRecipe>;
}

/** The heads are merged onto the tip of the base, one after another. */
export interface MergeRecipe {
  tip: string;
  heads: string[];
}

/** Each stage adds its part. That of a stage which only its own two folders read needs no type here. */
export interface StoredPlan extends Partial<Record<StageName, unknown>> {
  candidate: Candidate;
  /** Whether a declared proof is not current at the heads. */
  proofs: boolean;
  judges: StoredJudge[];
  checks: (PlannedCheck & { definition: string })[];
  tests?: StoredTests | undefined;
  otherTests?: StoredTests[] | undefined;
  /** The ids of the rows for mutants that are wanted. */
  mutants?: string[];
  /** Present where `tests.yaml` exists: a judge's cited files must have passed under this definition of it. */
  citedTestsRunBy?: string | undefined;
  /** The same for each other repository that the item changes. */
  otherCitedTestsRunBy?: Record<string, string>;
}

export type StoredTests = PlannedTests & { definition: string };

export interface StoredJudge extends PlannedJudge {
  definition: string;
  /** The ids of all the item's criteria. */
  order: string[];
  carried: KeptPass[];
  /** Set when the judge fails without running, as when its brief is missing. */
  failure?: JudgeFailure;
  concluded?: true;
}

/** The claim's own span, and the one that asked for it. */
export interface ClaimTrace {
  own: Traceparent;
  parent: Traceparent | undefined;
}

type RequestColumns = Pick<ClaimRow, 'queue' | 'runsAgent' | 'requestedBy' | 'requester' | 'requestDetails'>;

export function findClaim(db: Db, id: string): Promise<ClaimRow | undefined> {
  return db.selectFrom('claims').selectAll().where('id', '=', id).executeTakeFirst();
}

export function readClaim(db: Db, id: string): Promise<ClaimRow> {
  return db.selectFrom('claims').selectAll().where('id', '=', id).executeTakeFirstOrThrow();
}

/** Oldest first. */
export function claimsOfItem(db: Db, item: string): Promise<ClaimRow[]> {
  return db.selectFrom('claims').selectAll().where('item', '=', item).orderBy('ordinal').execute();
}

/** Whether its candidate also holds items that are ahead in the merge queue. */
export function hasItemsAhead(claim: ClaimRow): boolean {
  return Object.values(claimRequestOf(claim).merge?.recipes ?? {}).some(({ heads }) => heads.length > 1);
}

/** A build or an amend that waits or runs. */
export async function claimUnderWay(db: Db, item: string): Promise<ClaimRow | undefined> {
  return (await claimsOfItem(db, item)).find((claim) => !hasEnded(claim) && !isMergeClaim(claim));
}

export function runningClaim(db: Db, item: string): Promise<ClaimRow | undefined> {
  return findRow(db, 'claims', { item, status: 'running' });
}

export function unendedClaims(db: Db): Promise<ClaimRow[]> {
  return db.selectFrom('claims').selectAll().where('endedAt', 'is', null).execute();
}

/**
 * Stores a waiting claim. An amend or a takeover goes on with the choices of the claim before it, so that none escapes
 * a spending limit. The caller must signal the item's workflow, unless it runs inside that workflow.
 */
export async function insertClaim(
  tx: Tx,
  item: ItemRow,
  request: ClaimRequest,
  asked?: AgentChoices,
): Promise<ClaimRow> {
  const earlier = await claimsOfItem(tx, item.id);
  const ordinal = earlier.length + 1;
  const goesOn = request.queue === 'amend' || request.takesOver;
  const before = earlier.findLast((claim) => claim.host !== null && !isMergeClaim(claim));
  const choices = isMergeClaim(request)
    ? null
    : choicesColumn(await withDefaults(tx, item, goesOn ? choicesOf(before) : asked));
  const workflowId = claimWorkflowId({ factory: item.factory, item: item.number }, ordinal);
  const claim = { ...requestColumns(request), id: newId(), item: item.id, ordinal, workflowId, choices };
  const row = await tx
    .insertInto('claims')
    .values({
      ...claim,
      status: 'waiting',
      waitingFor: await holdOf(tx, item, claim),
      trace: newTrace(),
      createdAt: now(),
    })
    .returningAll()
    .executeTakeFirstOrThrow();
  await storeListState(tx, item.id);
  return row;
}

export async function updateClaim(tx: Tx, id: string, change: Partial<ClaimRow>): Promise<ClaimRow> {
  const row = await tx
    .updateTable('claims')
    .set(change)
    .where('id', '=', id)
    .returningAll()
    .executeTakeFirstOrThrow();
  if (change.endedAt ?? change.status) await storeListState(tx, row.item);
  return row;
}

/** A waiting claim ends now. A running one can no longer push, and ends when its workflow releases it. */
export async function cancelClaim(tx: Tx, item: ItemRow, claim: ClaimRow, by?: string): Promise<ClaimRow> {
  const cancelledAt = claim.cancelledAt ?? now();
  const ending = { status: 'cancelled', reason: CANCELLED_REASON, endedAt: cancelledAt } as const;
  await queueSignal(tx, item, { name: SIGNALS.cancel, workflowId: claim.workflowId });
  return updateClaim(tx, claim.id, {
    cancelledAt,
    cancelledBy: claim.cancelledBy ?? by ?? null,
    ...(claim.status === 'waiting' && ending),
  });
}

/** Uses the stored expiry, so that a key also expires while Temporal and its timer are down. */
export function isLive(claim: ClaimRow): claim is ClaimRow & { keyExpiresAt: string } {
  return claim.status === 'running' && claim.keyExpiresAt !== null && claim.keyExpiresAt > now();
}

export function requestColumns({
  queue,
  runsAgent,
  requestedBy,
  requester,
  ...requestDetails
}: ClaimRequest): RequestColumns {
  return {
    queue,
    runsAgent: flag(runsAgent),
    requestedBy,
    requester,
    requestDetails: JSON.stringify(requestDetails),
  };
}

export function claimRequestOf({
  queue,
  runsAgent,
  requestedBy,
  requester,
  requestDetails,
}: ClaimRow): ClaimRequest {
  return {
    ...(JSON.parse(requestDetails) as ClaimRequest),
    queue,
    runsAgent: runsAgent === 1,
    requestedBy,
    requester,
  };
}

/** The column of a claim that the current span asks for. */
export function newTrace(): string | null {
  const own = tracer.reserve();
  return own === undefined ? null : JSON.stringify({ own, parent: tracer.current() } satisfies ClaimTrace);
}

export function traceOf({ trace }: ClaimRow): ClaimTrace | undefined {
  return trace === null ? undefined : (JSON.parse(trace) as ClaimTrace);
}

export function planOf({ plan }: ClaimRow): StoredPlan | undefined {
  return plan === null ? undefined : (JSON.parse(plan) as StoredPlan);
}

/** The primary comes first. */
export async function insertClaimRepositories(tx: Tx, claim: string, list: ClaimRepository[]): Promise<void> {
  const rows = list.map(({ name, branch, defaultBranch, base, start, merged }, ordinal) => {
    return { claim, ordinal, name, branch, defaultBranch, base, start, merged: merged ?? null };
  });
  await tx.insertInto('claimRepositories').values(rows).execute();
}

export async function repositoriesOfClaim(db: Db, claim: string): Promise<ClaimRepository[]> {
  const rows = await rowsIn(db, 'claimRepositories', { claim })
    .select(['ordinal', 'name', 'branch', 'defaultBranch', 'base', 'start', 'merged'])
    .orderBy('ordinal')
    .execute();
  return rows.map(({ ordinal, merged, ...rest }) => ({
    ...rest,
    primary: ordinal === 0,
    merged: merged ?? undefined,
  }));
}
