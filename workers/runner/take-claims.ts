import { setTimeout as sleep } from 'node:timers/promises';
import { activityInfo } from '@temporalio/activity';
import { Worker, type WorkerOptions } from '@temporalio/worker';
import { DEFAULT_PRIORITY_KEY } from '../../shared/priority.ts';
import type { Assignment, ClaimRef, FactoryActivities } from '../../shared/temporal/contracts.ts';

const SLOT_POLL_MS = 100;
/** A claim that has waited this long shows that there is a backlog. */
const BACKLOG_MS = 1000;
/** Temporal orders each queue by itself. In a backlog, each step of priority gives way for this long to the other queues. */
const GIVE_WAY_MS = 40;

/** For the host's own queue. Temporal limits the open polls of a whole namespace, and by default a worker holds ten. */
export const HOST_WORKER = {
  maxConcurrentActivityTaskPolls: 1,
  maxHeartbeatThrottleInterval: '1 second',
} as const satisfies Partial<WorkerOptions>;

export interface ClaimTaking {
  worker: Omit<WorkerOptions, 'taskQueue'>;
  /** The factory's task queues whose claims this host can serve now. */
  queues(): string[];
  reserve(claim: ClaimRef): void;
  takesWork(): boolean;
  assignment: Assignment;
  signal: AbortSignal;
}

/**
 * Polls the factory's queues while the host takes work, until aborted. Each assignment gets a Worker of its own,
 * because shutting one down is the only way to withdraw a poll that is already open.
 */
export async function takeClaims(taking: ClaimTaking): Promise<void> {
  while (!taking.signal.aborted) {
    if (taking.takesWork()) await takeOne(taking);
    else await sleep(SLOT_POLL_MS);
  }
}

async function takeOne(taking: ClaimTaking): Promise<void> {
  const { worker: options, assignment, signal } = taking;
  const queues = taking.queues();
  let isTaken = false;
  const activities: FactoryActivities = {
    assign: async (claim) => {
      const { priority, scheduledTimestampMs } = activityInfo();
      if (queues.length > 1 && Date.now() - scheduledTimestampMs > BACKLOG_MS)
        await sleep(((priority?.priorityKey || DEFAULT_PRIORITY_KEY) - 1) * GIVE_WAY_MS);
      // Two queues can deliver at once. Temporal offers the second claim again.
      if (isTaken && !taking.takesWork())
        throw new Error('This runner has just given its slot to another claim.');
      isTaken = true;
      taking.reserve(claim);
      withdraw();
      return assignment;
    },
  };
  const workers = await Promise.all(
    queues.map((taskQueue) =>
      Worker.create({
        ...options,
        taskQueue,
        activities,
        maxConcurrentActivityTaskExecutions: 1,
        maxConcurrentActivityTaskPolls: 1,
        shutdownGraceTime: '10 seconds',
      }),
    ),
  );
  const running = Promise.all(workers.map((worker) => worker.run()));
  const isOutdated = (): boolean =>
    signal.aborted || !taking.takesWork() || String(taking.queues()) !== String(queues);
  const watch = setInterval(() => isOutdated() && withdraw(), SLOT_POLL_MS);
  await running.finally(() => clearInterval(watch));

  function withdraw(): void {
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown();
  }
}
