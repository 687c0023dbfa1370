import { chmodSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { Client as TemporalClient } from '@temporalio/client';
import { Worker } from '@temporalio/worker';
import type { Logger } from 'pino';
import { createHostActivities } from '../../activities/host.ts';
import { Client, type Endpoint } from '../../shared/client/client.ts';
import { UsageError } from '../../shared/errors.ts';
import { trustedCertificates } from '../../shared/network/certificates.ts';
import { AgentName, type RunnerSettings } from '../../shared/schemas/settings.ts';
import { takeLock } from '../../shared/system/lock.ts';
import { readSecrets } from '../../shared/system/read-secrets.ts';
import type { ClaimRef } from '../../shared/temporal/contracts.ts';
import { agentQueue, RUNNER_PROTOCOL } from '../../shared/temporal/names.ts';
import { SnapshotStore } from '../../supervisor/environment/snapshots/store.ts';
import { RunnerFolder } from '../../supervisor/job/runner-folder.ts';
import { emptyTrash } from '../../supervisor/sandboxes/remove-folder.ts';
import { repeat, type PeriodicTask } from '../../shared/system/repeat.ts';
import { connectRunner } from '../temporal-connection.ts';
import { installTemporalRuntime } from '../temporal-runtime.ts';
import { createFinishJob } from './finish-job.ts';
import { loadHostKey } from './host-key.ts';
import { HostStatus } from './host-status.ts';
import { finishOrphans, runHousekeeping, sendLateCheckpoints } from './housekeeping.ts';
import { createJobs } from './jobs.ts';
import { RESERVATION_MS, Slots } from './slots.ts';
import { Supervisors } from './supervisors.ts';
import { HOST_WORKER, takeClaims } from './take-claims.ts';
import { TaskTokens } from './task-tokens.ts';

export interface RunnerOptions {
  home: string;
  endpoint: Endpoint;
  settings: RunnerSettings;
  /** True only beside the embedded stack, where whoever asks for a build owns this host anyway. */
  honoursOverrides: boolean;
  /**
   * Whether the runner takes no work while its host is blocked, draining, outdated or low on disk. False for the
   * runner of one `outerlayer run`, whose user is better served by a failure than by a wait.
   */
  waitsUntilHealthy: boolean;
  log: Logger;
}

export interface Runner {
  name: string;
  /** Rejects when the runner breaks down. */
  running: Promise<unknown>;
  /** Stops taking work, and returns the claims that it holds. */
  drain(): Promise<ClaimRef[]>;
  /** Stops taking work and detaches. Every build goes on in its supervisor. */
  stop(): Promise<void>;
}

const MAX_STEPS_PER_CLAIM = 100;

/**
 * Starts a runner: it takes claims from the factory's task queue, and runs their activities on this host's own
 * queue.
 */
export async function startRunner(options: RunnerOptions): Promise<Runner> {
  const { home, endpoint, settings, honoursOverrides, waitsUntilHealthy, log } = options;
  if (process.platform !== 'linux') {
    throw new UsageError(
      'A runner needs Linux. Run it under WSL or in a Linux VM; the other commands work here.',
    );
  }
  const secrets = { secrets: settings.secrets, setupSecrets: settings.setupSecrets };
  const { problem } = readSecrets(secrets, process.env);
  if (problem !== undefined) throw new UsageError(problem);
  if (settings.caFile !== undefined) trustedCertificates(settings.caFile);
  const folder = new RunnerFolder(join(home, 'runner'));
  const lock = await takeLock(folder.lockFile);
  if (!lock)
    throw new UsageError(`A runner is running in ${home} already. Stop it, or set another OUTERLAYER_HOME.`);
  chmodSync(folder.path, 0o700);
  folder.setEndpoint(endpoint);

  const { key: hostKey, fingerprint: owner } = loadHostKey(folder.path);
  const name = settings.name ?? `${hostname()}-${owner.slice(0, 6)}`;
  const slots = new Slots(folder, settings.slots);
  const supervisors = new Supervisors();
  const taskTokens = new TaskTokens(folder.subfolder('attachments'));
  const api = new Client(endpoint);
  const stopping = new AbortController();
  const { signal } = stopping;
  const hostStatus = new HostStatus({ name, hostKey, endpoint, folder, slots, settings, signal, log });
  if (waitsUntilHealthy) await hostStatus.probe();

  const { factoryQueue, hostQueue, temporal } = await hostStatus.checkIn();
  installTemporalRuntime(log);
  const connection = await connectRunner(temporal);
  await taskTokens.failLeftovers(new TemporalClient({ connection, namespace: temporal.namespace }).activity);
  const common = { connection, namespace: temporal.namespace, identity: name };
  // These are written to each job's folder, where no secret belongs.
  const jobDefaults = {
    runnerFolder: folder.path,
    owner,
    settings: { ...settings, secrets: {}, setupSecrets: {} },
    honoursOverrides,
  };
  const finishJob = createFinishJob(secrets, log);
  const worker = await Worker.create({
    ...common,
    taskQueue: hostQueue,
    activities: createHostActivities(
      createJobs({ folder, slots, supervisors, jobDefaults, secrets, finishJob, log }),
      taskTokens,
    ),
    maxConcurrentActivityTaskExecutions: MAX_STEPS_PER_CLAIM * settings.slots,
    ...HOST_WORKER,
  });
  const assignment = {
    host: name,
    hostQueue,
    protocol: RUNNER_PROTOCOL,
    judgeConcurrency: settings.judge.concurrency,
    checkConcurrency: settings.checks.concurrency,
    commandMs: Math.ceil(settings.timeLimitMinutes * 60_000),
  };
  const draining = new AbortController();
  const taking = takeClaims({
    worker: common,
    // The runner of one command takes any claim, and fails one that it cannot serve.
    queues: () => [
      factoryQueue,
      ...(waitsUntilHealthy ? hostStatus.agents : AgentName.options).map((agent) =>
        agentQueue(factoryQueue, agent),
      ),
    ],
    reserve: (claim) => {
      slots.reserve(claim);
      supervisors.loadEarly(folder.job(claim), RESERVATION_MS);
    },
    takesWork: () => (waitsUntilHealthy ? hostStatus.takesWork() : slots.free() > 0),
    assignment,
    signal: draining.signal,
  });
  const trash = folder.subfolder('trash');
  const periodicTasks: PeriodicTask[] = [
    { name: 'Emptying the trash', everyMs: 1000, run: () => emptyTrash(trash) },
    { name: 'Check-in', everyMs: 1000, run: () => hostStatus.checkInIfDue() },
    { name: 'Probing the sandbox', everyMs: 30_000, run: () => hostStatus.probe() },
    { name: 'Clearing orphans', everyMs: 5000, run: () => finishOrphans(slots.liveJobs(), api, finishJob) },
    {
      name: 'Sending late checkpoints',
      everyMs: 60_000,
      firstAfterMs: 5000,
      run: () => sendLateCheckpoints(folder, api),
    },
    {
      name: 'Housekeeping',
      everyMs: 10 * 60_000,
      // Soon, since the runner of one `outerlayer run` may never see ten minutes.
      firstAfterMs: 5000,
      run: () => runHousekeeping(folder, owner, settings.keepDays),
    },
    {
      name: 'Evicting snapshots',
      everyMs: 10 * 60_000,
      firstAfterMs: 5000,
      run: () => new SnapshotStore(folder).evict(settings.prepare),
    },
  ];
  const running = Promise.all([
    worker.run(),
    taking,
    ...periodicTasks.map((task) => repeat(task, signal, log)),
  ]);

  return {
    name,
    running,
    drain: async () => {
      draining.abort();
      await taking;
      return slots.liveJobs().flatMap((job) => job.spec.read()?.ref ?? []);
    },
    stop: async () => {
      draining.abort();
      stopping.abort();
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await running;
      await Promise.all([hostStatus.checkOut(), connection.close()]);
      await emptyTrash(trash).finally(() => lock.release());
    },
  };
}
