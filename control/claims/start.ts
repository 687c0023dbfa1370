import { refusalToStart, refused } from './refusals.ts';
import { messageOf } from '../../shared/errors.ts';
import { hasEnded } from '../../shared/claims/status.ts';
import type { Assignment, ClaimRef, Start } from '../../shared/temporal/contracts.ts';
import { redecideAmend } from '../automations/act.ts';
import { NOT_NEEDED } from '../automations/read-item-state.ts';
import { readSources } from '../evidence/assess.ts';
import { costOfItem } from '../evidence/cost.ts';
import { readGoverning } from '../repositories/governing.ts';
import { readItemRecords } from '../evidence/item-records.ts';
import { noteNewFacts } from '../evidence/recording.ts';
import { observeToClaim, saveObservation } from '../items/observe.ts';
import { isSuspension } from '../items/repositories.ts';
import { markAsRepair, mergeBaseIn } from '../merges/repair.ts';
import { changeItem, type Services } from '../services.ts';
import {
  insertClaimRepositories,
  claimRequestOf,
  readClaim,
  runningClaim,
  updateClaim,
} from '../store/claims.ts';
import type { Db, Tx } from '../store/database.ts';
import { forgetHead } from '../store/heads.ts';
import { itemId, readItem } from '../store/items.ts';
import { closeQuestion } from '../store/questions.ts';
import { findRepository, lockRepository } from '../store/repositories.ts';
import { takeRequests } from '../store/requests.ts';
import type { ItemRow } from '../store/tables.ts';
import { now } from '../store/values.ts';
import { chooseCheckouts } from './checkouts.ts';
import { refuseDeletedBranch } from './deleted-branch.ts';
import { reviewHold } from './holds.ts';
import { millisecondsOf } from '../minutes.ts';

export async function startClaim(services: Services, ref: ClaimRef, assignment: Assignment): Promise<Start> {
  const item = await readItem(services.db, itemId(ref));
  const start =
    (await decidedByRecords(services.db, item, ref, assignment)) ??
    (await begin(services, item, ref, assignment).catch(refuseIfSuspended));
  const fields = { ...ref, host: assignment.host };
  if (start.status === 'succeeded') services.log.info(fields, 'A claim started');
  else services.log.info(fields, `#${ref.item} skipped: ${start.code}`);
  return start;
}

async function begin(
  services: Services,
  known: ItemRow,
  ref: ClaimRef,
  assignment: Assignment,
): Promise<Start> {
  const request = claimRequestOf(await readClaim(services.db, ref.claim));
  if (request.repairs) await mergeBaseIn(services, known, request.requestedBy);
  const governing = await readGoverning(services, known.factory);
  const observation = await observeToClaim(services, known, governing);
  const { queue, only, takesOver, repairs } = request;
  const chosen = await chooseCheckouts(observation, request);
  const wasDecided = queue === 'amend' && !only && !takesOver && !repairs;
  if (wasDecided) await changeItem(services, known.id, (tx, item) => saveObservation(tx, item, observation));
  const sources = wasDecided && (await readSources(services, await readItemRecords(services.db, known.id)));
  const start = await changeItem(services, known.id, async (tx, item): Promise<Start | undefined> => {
    for (const id of observation.branches.map(({ repository }) => repository.id).sort())
      await lockRepository(tx, id);
    const decided = await decidedByRecords(tx, item, ref, assignment);
    if (decided) return decided;
    await saveObservation(tx, item, observation);
    if (sources && !(await redecideAmend(tx, item, await readClaim(tx, ref.claim), sources))) {
      return refused(NOT_NEEDED, 'nothing waits on this amend any more.');
    }
    if ((await reviewHold(tx, item, ref.claim)).waitingFor !== null) return hold(tx, item);
    if ('status' in chosen) return chosen;
    if (!repairs && (await markAsRepair(tx, ref.claim))) return undefined;
    const deleted = await refuseDeletedBranch(tx, item, observation);
    if (deleted) return deleted;
    const { repositories, leftOut } = chosen;
    await insertClaimRepositories(tx, ref.claim, repositories);
    for (const { name, start, base } of repositories)
      if (start === base && queue !== 'merge') await forgetHead(tx, item, name);
    const { runsAgent } = await updateClaim(tx, ref.claim, {
      costBefore: await costOfItem(tx, item.id),
      status: 'running',
      leftOut: leftOut.length > 0 ? JSON.stringify(leftOut) : null,
      host: assignment.host,
      governingRepository: governing?.origin.name ?? repositories[0]?.name,
      governingCommit: governing?.base ?? repositories[0]?.base,
      keyExpiresAt: now(millisecondsOf(services.settings.keyMinutes)),
    });
    if (runsAgent === 1) {
      await takeRequests(tx, item.id, ref.claim);
      await closeQuestion(tx, item);
    }
    return { status: 'succeeded', runsAgent: runsAgent === 1 };
  });
  return start ?? begin(services, known, ref, assignment);
}

/** The budget ran out, or the item was made to wait, after the claim had asked for a runner. */
async function hold(tx: Tx, item: ItemRow): Promise<Start> {
  await noteNewFacts(tx, item);
  return { status: 'requeue', code: 'held' };
}

/**
 * A suspended installation gets here only for the primary or the governing repository, which a claim cannot do
 * without.
 */
function refuseIfSuspended(error: unknown): Start {
  if (!isSuspension(error)) throw error;
  return refused('installation_suspended', messageOf(error));
}

/** The outcome, if the records alone decide it. Called before the forge is read, and again under the item's lock. */
async function decidedByRecords(
  db: Db,
  item: ItemRow,
  ref: ClaimRef,
  { host, protocol }: Assignment,
): Promise<Start | undefined> {
  const claim = await readClaim(db, ref.claim);
  if (hasEnded(claim)) return refused('claim_ended', 'the claim ended before a runner took it.');
  if (claim.host === host) return { status: 'succeeded', runsAgent: claim.runsAgent === 1 };
  if (!(await findRepository(db, item.factory, item.repository))) {
    return refused(
      'repository_not_linked',
      `${item.repository} is not linked. Link it with "outerlayer repo add".`,
    );
  }
  const claimed = (await runningClaim(db, item.id)) !== undefined;
  return refusalToStart({ itemState: item.state, claimed, runnerProtocol: protocol });
}
