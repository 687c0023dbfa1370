/** Decides, on a fresh read of the forge, whether what would land is what was checked. */
import { isDeepStrictEqual } from 'node:util';
import { Failure, Refusal } from '../../shared/errors.ts';
import type { ItemRef } from '../../shared/temporal/contracts.ts';
import { actOnItem } from '../automations/act.ts';
import { assess, type Assessment } from '../evidence/assess.ts';
import { publishEvidence, verdictKey } from '../evidence/publish.ts';
import { noteNewFacts } from '../evidence/recording.ts';
import { requireBase, requireCleanMerge } from '../forges/merge-refusals.ts';
import { observe, storeObservation } from '../items/observe.ts';
import { readGoverning } from '../repositories/governing.ts';
import { ifReadable } from '../repositories/unreadable.ts';
import { objectionTo } from './objections.ts';
import { changeItem, type Services } from '../services.ts';
import { itemId, readItem } from '../store/items.ts';
import { isMember } from '../store/members.ts';
import {
  findQueued,
  saveMergeRequest,
  wakeQueues,
  type Checked,
  type MergeRequest,
} from '../store/merge-requests.ts';
import { mergeResultOf } from './candidates.ts';
import { hasChecksToRun, stopCheck } from './checks.ts';
import { isMerged, isReadable, refuseIfFinal, reviewMergeRequest } from './leave.ts';
import { mergePulls, remoteOf } from './merge-pulls.ts';
import { covers } from './rule.ts';

/** It is safe to repeat, and takes up a landing that was cut off. */
export async function landItem(services: Services, ref: ItemRef): Promise<void> {
  const request = await findQueued(services.db, itemId(ref));
  if (request)
    await land(services, request).catch((error: unknown) => refuseIfFinal(services, request, error));
}

async function land(services: Services, known: MergeRequest): Promise<void> {
  const governing = readGoverning(services, known.factory);
  await (known.anyway === undefined ? governing : ifReadable(services, governing));
  const observation = await observe(services, await readItem(services.db, known.item));
  await storeObservation(services, known.item, observation);
  const assessment = await assess(services, known.item);
  const pulls = known.pulls.filter((pull) => !isMerged(assessment.records, pull));
  const hasBegun = known.state === 'landing' && pulls.length < known.pulls.length;
  if (!hasBegun && known.anyway === undefined && !isReadable(assessment.sources))
    throw new Failure('The validators or the changes cannot be read.');
  const request = hasBegun ? known : await review(services, known, assessment);
  if (!request) return;

  const result = await mergeResultOf(services, { ...request, pulls }, (pull) =>
    requireBase(remoteOf(observation, pull), pull),
  );
  const save = (next: MergeRequest): Promise<boolean> => saveIfUnchanged(services, request, next);
  if (hasBegun) {
    const isAsDecided =
      result !== 'conflict' &&
      Object.entries(result.trees).every(([name, tree]) => request.landing?.trees[name] === tree);
    if (isAsDecided || request.anyway !== undefined)
      await mergePulls(services, request, observation, assessment);
    else await save({ ...request, state: 'queued', pulls, check: undefined });
    return;
  }
  if (result === 'conflict') {
    for (const pull of pulls) await requireCleanMerge(services.mirrors, remoteOf(observation, pull), pull);
    throw new Failure('The branch conflicts with its base.');
  }
  const isChecked = result.isHeads || !hasChecksToRun(assessment) || hasPassed(request, result);
  if (!isChecked && request.anyway === undefined) {
    await save({ ...request, check: undefined });
    return;
  }
  await publishIfStale(services, assessment);
  const needsReason = !isChecked || objectionTo(assessment, pulls) !== undefined;
  const landing = {
    trees: result.trees,
    verdict: assessment.evidence.verdict,
    reason: needsReason ? request.anyway : undefined,
  };
  const decided: MergeRequest = { ...request, state: 'landing', landing };
  if (await save(decided)) await mergePulls(services, decided, observation, assessment);
}

/** A forge can require our status, and the item's workflow may not have written it since the results were recorded again. */
async function publishIfStale(
  services: Services,
  { records: { item, pulls }, evidence }: Assessment,
): Promise<void> {
  if (
    pulls.some(
      ({ state, status, head }) =>
        state === 'open' && status !== null && status !== verdictKey(head, evidence),
    )
  )
    await publishEvidence(services, { factory: item.factory, item: item.number });
}

function hasPassed({ check }: MergeRequest, result: Checked): boolean {
  return check?.state === 'passed' && check.claim !== undefined && covers(check, result);
}

/** The request, if the item may still land. */
async function review(
  services: Services,
  known: MergeRequest,
  { evidence, sources }: Assessment,
): Promise<MergeRequest | undefined> {
  if (known.member !== null && !(await isMember(services.db, known.member)))
    throw new Refusal(
      403,
      'requester_not_member',
      `${known.by} asked for the merge, and is no longer a member.`,
    );
  return changeItem(services, known.item, async (tx, item) => {
    const stored = await findQueued(tx, item.id);
    if (stored?.id !== known.id) return undefined;
    if (stored.state === 'landing') await saveMergeRequest(tx, { ...stored, state: 'queued' });
    // An item ahead may have changed the validators. If the automations record the results again, this one waits for that.
    if (evidence.verdict !== 'pass' && stored.anyway === undefined) {
      await actOnItem(tx, item, sources);
      await noteNewFacts(tx, item);
    }
    return reviewMergeRequest(tx, item, sources);
  });
}

function saveIfUnchanged(services: Services, known: MergeRequest, next: MergeRequest): Promise<boolean> {
  return changeItem(services, known.item, async (tx, item) => {
    if (!isDeepStrictEqual(await findQueued(tx, item.id), known)) return false;
    await stopCheck(tx, item, known);
    if (next.pulls.length < known.pulls.length) await wakeQueues(tx, item.factory, known.pulls);
    await saveMergeRequest(tx, next);
    return true;
  });
}
