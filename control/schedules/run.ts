import { Refusal } from '../../shared/errors.ts';
import type { ScheduleRun } from '../../shared/schemas/schedules.ts';
import type { ScheduleRef } from '../../shared/temporal/contracts.ts';
import { createBatch, createItem, permissionsFor, prepareBatch } from '../backlog/create.ts';
import { draftItem } from '../items/draft.ts';
import { quoted } from '../notifications/chat-text.ts';
import { recordMessage } from '../notifications/message.ts';
import { transact, type Services } from '../services.ts';
import type { Db, Tx } from '../store/database.ts';
import { lockFactory } from '../store/factories.ts';
import { lostPermission } from '../store/members.ts';
import {
  findSchedule,
  readSchedule,
  repositoriesStillOpen,
  saveSchedule,
  type StoredSchedule,
} from '../store/schedules.ts';
import { now } from '../store/values.ts';
import { deleteInTemporal, setPaused } from './temporal.ts';

const STOPPED = 'schedule_stopped';

/** The write of one run. The factory must be locked. */
type Run = (tx: Tx, workflowId?: string) => Promise<ScheduleRun>;

export async function whyStopped(db: Db, { maker, order }: StoredSchedule): Promise<string | undefined> {
  const lost = await lostPermission(db, maker, permissionsFor(order));
  return (
    lost &&
    `It runs with the rights of ${maker.by}, who no longer has ${lost}. A member who resumes it takes it over.`
  );
}

/** Reads the repositories, which a transaction must not wait for. */
export async function prepareRun(services: Services, { factory, name, order }: StoredSchedule): Promise<Run> {
  const repositories =
    'each' in order
      ? await prepareBatch(services, factory, order.each)
      : [(await draftItem(services, factory, order)).repository];
  return async (tx, workflowId) => {
    const schedule = await readSchedule(tx, factory, name);
    const stopped = await whyStopped(tx, schedule);
    if (stopped) throw new Refusal(409, STOPPED, stopped);
    const open = await repositoriesStillOpen(tx, schedule);
    const due = repositories.filter((repository) => !open.has(repository));
    const made =
      due.length === 0
        ? { items: [] }
        : 'each' in order
          ? await createBatch(tx, factory, { ...order, schedule: name }, due, schedule.maker)
          : { items: [(await createItem(tx, factory, { ...order, schedule: name }, schedule.maker)).number] };
    const lastRun = {
      at: now(),
      ...made,
      skipped: repositories.filter((repository) => open.has(repository)),
    };
    await saveSchedule(tx, { ...schedule, lastRun, lastWorkflowId: workflowId ?? schedule.lastWorkflowId });
    return lastRun;
  };
}

/** The run that Temporal has started as this workflow. Returns how many items it made. */
export async function runSchedule(services: Services, ref: ScheduleRef, workflowId: string): Promise<number> {
  const once = (write: (tx: Tx, schedule: StoredSchedule) => Promise<unknown>): Promise<void> =>
    transact(services, async (tx) => {
      await lockFactory(tx, ref.factory);
      const schedule = await findSchedule(tx, ref.factory, ref.name);
      if (schedule?.id === ref.id && schedule.lastWorkflowId !== workflowId) await write(tx, schedule);
    });
  const known = await findSchedule(services.db, ref.factory, ref.name);
  if (known?.id !== ref.id) return deleteInTemporal(services, ref).then(() => 0);
  try {
    const run = await prepareRun(services, known);
    await once((tx) => run(tx, workflowId));
  } catch (error) {
    if (!(error instanceof Refusal) || error.status >= 500) throw error;
    if (error.code === STOPPED) await setPaused(services, known, true, error.message);
    await once((tx, schedule) =>
      noteProblem(services, tx, { ...schedule, lastWorkflowId: workflowId }, error),
    );
  }
  return (await findSchedule(services.db, ref.factory, ref.name))?.lastRun?.items.length ?? 0;
}

/** A person hears of each problem once. */
async function noteProblem(
  { receivers }: Services,
  tx: Tx,
  schedule: StoredSchedule,
  { code, message }: Refusal,
): Promise<void> {
  const { factory, name } = schedule;
  const lastRun = { at: now(), items: [], skipped: [], problem: message };
  await saveSchedule(tx, { ...schedule, lastRun, isPaused: schedule.isPaused || code === STOPPED });
  if (schedule.lastRun?.problem === message) return;
  const text = `The schedule ${quoted(name)} made nothing: ${quoted(message)}`;
  await recordMessage(tx, receivers, {
    factory,
    events: ['needs-person'],
    text,
    data: { schedule: name, reason: message },
  });
}
