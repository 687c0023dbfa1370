import { renderComment } from '../../shared/evidence/comment.ts';
import type { RepositoryRef } from '../../shared/temporal/contracts.ts';
import { WATCH_WORKFLOW, watchScheduleId } from '../../shared/temporal/names.ts';
import { millisecondsOf } from '../claims/advance.ts';
import { assess, ifReadable } from '../evidence/assess.ts';
import { noteNewFacts } from '../evidence/recording.ts';
import { readForge } from '../forges/read-forge.ts';
import { observe, saveObservation, type Observation } from '../items/observe.ts';
import { itemView } from '../items/views.ts';
import { putSchedule } from '../schedules.ts';
import { changeItem, transact, type Services } from '../services.ts';
import { readItem } from '../store/items.ts';
import { queueSignal } from '../store/outbox.ts';
import { watchedPullRequests } from '../store/pull-requests.ts';
import { findRepository, markWatched, saveBase, unwatchedRepositories } from '../store/repositories.ts';
import { decisionFor } from './act.ts';

/** Gives each repository that lacks it the Schedule that watches it. Whoever calls this next mends a failure. */
export async function scheduleWatches({ db, temporal, settings }: Services): Promise<void> {
  const everyMs = millisecondsOf(settings.watchMinutes);
  for (const { id, factory, name } of await unwatchedRepositories(db, everyMs)) {
    const ref: RepositoryRef = { factory, repository: name };
    await putSchedule(temporal.client, {
      id: watchScheduleId(ref),
      everyMs,
      workflowType: WATCH_WORKFLOW,
      args: [ref],
    });
    await markWatched(db, id, everyMs);
  }
}

/** Reads the origin once, and looks only at the items whose branch or base has moved. Returns how many. */
export async function watchRepository(services: Services, ref: RepositoryRef): Promise<number> {
  const { db, forge } = services;
  const repository = await findRepository(db, ref.factory, ref.repository);
  const reading = repository && (await ifReadable(services, readForge(forge, repository)));
  if (!repository || !reading) return 0;
  if (reading.base !== repository.base) await transact(services, (tx) => saveBase(tx, repository, reading));
  const moved = (await watchedPullRequests(db, repository)).filter(
    ({ branch, head, base, baseCommit }) =>
      reading.heads.get(branch) !== head || (reading.heads.get(base) ?? reading.base) !== baseCommit,
  );
  for (const { item } of moved) {
    const observation = await ifReadable(services, observe(services, await readItem(db, item), reading));
    if (observation) await noteObservation(services, item, observation);
  }
  return moved.length;
}

/** Stores what the forge shows, and wakes the item's workflow only when that gives it something to do. */
export async function noteObservation(
  services: Services,
  id: string,
  observation: Observation,
): Promise<void> {
  const moved = await changeItem(services, id, async (tx, item) => {
    const changed = await saveObservation(tx, item, observation);
    if (changed) await queueSignal(tx, item, { name: 'headMoved' });
    return changed;
  });
  if (!moved && (await needsAttention(services, id))) await changeItem(services, id, noteNewFacts);
}

/** As when the validators changed on the default branch. */
async function needsAttention(services: Services, id: string): Promise<boolean> {
  const assessment = await assess(services, id);
  const { snapshot, sources } = assessment;
  if ((await decisionFor(services.db, snapshot, sources)).action !== 'nothing') return true;
  const body = renderComment(await itemView(services.db, assessment));
  return snapshot.pulls.some(({ state, comment }) => state === 'open' && comment !== body);
}
